const escaped = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

const page = (title: string, content: string) => `<!doctype html>
<html lang="en">
  <title>${escaped(title)}</title>
  <body style="font-family: system-ui; margin: 2rem">
    <h1>${escaped(title)}</h1>
    ${content}
  </body>
</html>`;

export const signUpPage = (): string =>
  page(
    'Open a shop',
    '<form method="post"><label>Company <input name="name" required maxlength="200"></label> <button>Sign up</button></form>',
  );

export const customerPage = (name: string, portalUrl: string): string =>
  page(
    name,
    `<form method="post">
      <label>Total <input name="total" type="number" min="1" max="1000000" value="20" required></label>
      <button>Place an order</button>
    </form>
    <iframe title="Webhooks" src="${escaped(portalUrl)}" allow="clipboard-write"
      style="width: 100%; height: 800px; border: 0; margin-top: 1rem"></iframe>`,
  );
