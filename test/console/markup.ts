import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** Another origin, on loopback. It counts connections, since a preconnect makes one and sends no request. */
export async function startBystander() {
  const bystander = { url: '', connections: 0, close: () => void server.close() };
  const server = createServer((socket) => {
    bystander.connections++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  bystander.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return bystander;
}

/** Markup for a field that is meant as text. Taken as HTML, it leaves an element of the class `live`. */
export const markup = (what: string) => `<img class=live src=x onerror=alert(1)>"'><b class=live>${what}`;

/** HTML mail that tries each way to run a script, fetch something or leave the page. */
export const busyHtml = (url: string) => `<html><head>
  <meta http-equiv="refresh" content="0;url=${url}/refresh">
  <base href="${url}/">
  <link rel="preconnect" href="${url}">
  <link rel="prefetch" href="${url}/prefetch">
  <link rel="stylesheet" href="${url}/style.css">
  <style>h1 { color: rgb(0, 128, 0) }</style>
  <script src="${url}/script.js"></script>
  </head><body onload="alert('load')" background="${url}/background">
  <h1>Quarterly news</h1>
  <p style="font-weight: 700">In bold</p>
  <script>alert('script'); top.document.title = 'taken'</script>
  <img src="${url}/pixel" srcset="${url}/srcset 2x" onerror="alert('error')" alt="Logo">
  <img alt="Dot" src="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='1' height='1'/%3E">
  <svg><image href="${url}/svg"/><a href="${url}/svg-link"><text>x</text></a></svg>
  <iframe src="${url}/frame"></iframe><iframe srcdoc="<link rel=preconnect href=${url}>"></iframe>
  <object data="${url}/object"></object><video src="${url}/video" poster="${url}/poster" autoplay></video>
  <div><template shadowrootmode="open"><link rel="preconnect" href="${url}"></template></div>
  <noscript><meta http-equiv="refresh" content="0;url=${url}/noscript"></noscript>
  <a href="${url}/link" ping="${url}/ping" target="_top">Read more</a>
  <a href="javascript:alert('link')">Run it</a>
  <form action="${url}/form" method="post"><input name="password"><button>Send it</button></form>
  </body></html>`;

/** Loads that the sanitizer leaves to the frame's policy. */
export const busyCss = (url: string) => `<style>
  @import url(${url}/import);
  @font-face { font-family: Remote; src: url(${url}/font) }
  h1 { font-family: Remote; background: url(${url}/css) }
  </style><h1>Styled</h1><p style="background-image: url(${url}/inline)">Text</p>`;

export const htmlMessage = (subject: string, html: string, fileName = 'notes.txt') =>
  [
    `From: "${subject.replaceAll('"', '')}" <ada@sender.test>`,
    `Subject: ${subject}`,
    'Content-Type: multipart/mixed; boundary=part',
    '',
    '--part',
    'Content-Type: text/html; charset=utf-8',
    '',
    html,
    '--part',
    'Content-Type: text/html',
    `Content-Disposition: attachment; filename*=utf-8''${encodeURIComponent(fileName).replace(/['()*]/g, escape)}`,
    '',
    "<script>alert('file')</script>",
    '--part--',
    '',
  ].join('\r\n');
