import fc from 'fast-check';
import { stripReply } from './strip-reply';

const SHOP = 'Shop <support@example.test>';
const QUOTED = '> Your order 41 has been sent.\n>\n> Shop';

const ATTRIBUTIONS = [
  `On Mon, Jan 4, 2027 at 9:00\u202fAM ${SHOP} wrote:`,
  'On Mon, Jan 4, 2027 at 9:00 AM The Shop of Very Many Things <\nsupport@example.test> wrote:',
  'On Mon, Jan 4, 2027 at 9:00 AM The Shop of Things <support@example.test>\nwrote:',
  'On 04/01/2027 09:00, Shop wrote:',
  'Shop wrote:',
  `Quoting ${SHOP}:`,
  `Am Montag, 4. Januar 2027 um 09:00:00 MEZ hat ${SHOP} Folgendes geschrieben:`,
  `Am Mo., 4. Jan. 2027 um 09:00 Uhr schrieb ${SHOP}:`,
  `Le lun. 4 janv. 2027 à 09:00, ${SHOP} a écrit\u00a0:`,
  `El lun, 4 ene 2027 a las 9:00, Shop (<support@example.test>) escribió:`,
  `Em seg., 4 de jan. de 2027 às 09:00, ${SHOP} escreveu:`,
  `Il giorno lun 4 gen 2027 alle ore 09:00 ${SHOP} ha scritto:`,
  `Op ma 4 jan 2027 om 09:00 schreef ${SHOP}:`,
  `W dniu 4.01.2027 o 09:00, Shop pisze:`,
  `ma 4.1.2027 klo 9.00 Shop (support@example.test) kirjoitti:`,
  `${SHOP}, 4 Oca 2027 Pzt, 09:00 tarihinde şunu yazdı:`,
  `${SHOP} ezt írta (időpont: 2027. jan. 4., H, 9:00):`,
  `пн, 4 янв. 2027 г. в 09:00, ${SHOP}:`,
  `Στις Δευ 4 Ιαν 2027 στις 9:00 π.μ., ο/η ${SHOP} έγραψε:`,
  `Vào Th 2, 4 thg 1, 2027 vào lúc 09:00 ${SHOP} đã viết:`,
  `\u202bدر تاریخ دوشنبه ۴ ژانویهٔ ۲۰۲۷ ساعت ۹:۰۰ \u202aShop\u202c\u200f <\u202asupport@example.test\u202c\u200f> نوشت:\u202c`,
  `في الاثنين، ٤ يناير ٢٠٢٧ في ٩:٠٠ ص تمت كتابة ما يلي بواسطة ${SHOP}:`,
  `בתאריך יום ב׳, 4 בינו׳ 2027 ב-9:00 מאת ${SHOP}:`,
  `2027年1月4日(月) 9:00 ${SHOP}:`,
  `${SHOP} 于2027年1月4日周一 09:00写道：`,
  `2027년 1월 4일 (월) 오전 9:00, ${SHOP}님이 작성:`,
];

const HEADERS = [
  ['From', 'Sent', 'To', 'Subject'],
  ['Von', 'Gesendet', 'An', 'Betreff'],
  ['De ', 'Envoyé ', 'À ', 'Objet '],
  ['De', 'Enviado el', 'Para', 'Asunto'],
  ['Van', 'Verzonden', 'Aan', 'Onderwerp'],
  ['Fra', 'Sendt', 'Til', 'Emne'],
  ['Od', 'Wysłano', 'Do', 'Temat'],
  ['От', 'Отправлено', 'Кому', 'Тема'],
  ['از', 'ارسال شده', 'به', 'موضوع'],
  ['发件人', '发送时间', '收件人', '主题'],
  ['差出人', '送信日時', '宛先', '件名'],
  ['보낸 사람', '보낸 날짜', '받는 사람', '제목'],
].map(([from, sent, to, subject]) => `${from}: ${SHOP}\n${sent}: 4.1.2027 09:00\n${to}: Mina\n${subject}: Order 41`);

const WRITTEN = [
  'Thanks, it came.',
  'Hello,\n\nSent from our Berlin depot, the parcel never came.\nPlease refund order 41.',
  'It is late.\n\nSent from my office on Monday',
  'It is late.\n\nSent from my iPhone the photos look fine',
  'Hallo,\n\nOp vrijdag ben ik weg.\nGraag maandag bezorgen.',
  'New enquiry\n\n---\n\nName: Mina\nQuestion: Is the flat still free?',
  'Two things.\n--\nPlease refund order 41.',
  'Two things.\n--\nplease refund order 41',
  'Thanks\n-- \nMina\n\nP.S. The box was wet',
  'Please book this:\n\nFrom: Berlin\nTo: Paris\nDate: 4 January 2027 09:00\n\nA window seat, please.',
  'New message\n\nFrom: Mina <mina@sender.test>\nDate: 4 January 2027 09:00\nSubject: Flat\n\nIs it free?',
  'On 4 January 2027 your colleague wrote:\n\nWe will refund you.\n\nNothing came.',
  'At 10:00 on 4 January 2027 I got this error:\n> Connection refused',
  'On 4 January 2027 I paid for it twice, and your colleague wrote:\n> We will refund you.',
  'The sizes\n\n| S | 4 |\n| M | 2 |',
  '> Which colour?\n\nBlue.\n\n> And the size?\n\nLarge.',
  'I will be at home on 4 January 2027 from 10:00.',
  'Best regards,\nMina',
  'I ran\n\n> npm start',
  'The limit should be\n> 5 kg',
  'Two things\n--\nSend it to new@sender.test instead',
  'مرحبا\n--\nأرجو إلغاء الطلب 41 واتصلوا على 0501234567',
  'Hello\n--\nCancel.',
  'Hola\n-- \nMina\n\nPD: la caja llegó mojada',
  'はい\n-- \nMina\n\n追伸 箱が濡れていました。',
  'Which one should I buy?\nGet iPhone 15',
  'Mein Konto ist\nvon Gmail.',
  'Your colleague Ada <ada@example.test> wrote:\n\nWe will refund you.\n\nNothing came.',
  'Bonjour,\nle 4/1/2027 ada@example.test a écrit :\n« Nous remboursons. »\nRien n’est arrivé.',
  '你好\n2027年1月4日 ada@example.test 写道：\n“我们会退款”\n但是没有收到。',
  `This mail never came:\n\n${HEADERS[0]}\n\nCould you look in your logs?`,
  'Memo\nTo: All\nFrom: Mina\nDate: 4 January 2027, 10:00\nSubject: Closing\n\nWe close on Friday.',
  'Enquiry\n\nFrom: Mina <mina@sender.test>\nTo: Sales\nDate: 4 January 2027 09:00\nMessage: Is it free?',
  'از دفتر تهران ارسال شده بود.\nلطفاً پیگیری کنید.',
];

test.each(ATTRIBUTIONS)('a quotation goes, with %j', (attribution) => {
  for (const written of WRITTEN) expect(stripReply(`${written}\n\n${attribution}\n\n${QUOTED}\n`)).toBe(written);
  expect(stripReply(`I am home on 4 January 2027.\n${attribution}\n${QUOTED}`)).toBe('I am home on 4 January 2027.');
});

test.each(HEADERS)('unmarked history goes, from %j', (header) => {
  for (const written of WRITTEN) {
    for (const above of ['', '________________________________\n', '-----Original Message-----\n'])
      expect(stripReply(`${written}\n\n${above}${header}\n\nYour order 41 has been sent.`)).toBe(written);
  }
});

test.each(WRITTEN)('all of %j stays', (written) => expect(stripReply(written)).toBe(written));

test.each([
  '-- \nMina Test\nWe are closed on Mondays.',
  '--\nMina Test\n+49 30 1234567',
  'Sent from my iPhone',
  'Von meinem iPad gesendet',
  'Envoyé de mon iPhone',
  'Get Outlook for Android<https://links.test/app>',
  'ارسال شده از iPhone من',
])('the signature %j goes, above a quotation or below it', (signature) => {
  expect(stripReply(`Yes\n\n${signature}\n\n${ATTRIBUTIONS[0]}\n${QUOTED}`)).toBe('Yes');
  expect(stripReply(`Yes\n\n${ATTRIBUTIONS[0]}\n${QUOTED}\n\n${signature}`)).toBe('Yes');
});

test('an answer below a quotation stays, whatever stands above it', () => {
  const above = fc.constantFrom(...ATTRIBUTIONS, ...HEADERS, '-------- Original Message --------');
  const property = fc.property(
    fc.constantFrom('', 'Hello,\n\n'),
    above,
    fc.constantFrom(...WRITTEN),
    (greeting, heading, written) => {
      const reply = stripReply(`${greeting}${heading}\n\n${QUOTED}\n\n${written}`);
      expect([reply.startsWith(greeting), reply.endsWith(written)]).toEqual([true, true]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([`---- On Mon, 04 Jan 2027 09:00:00 +0330 ${SHOP} wrote ----`, `${SHOP} wrote:`, ATTRIBUTIONS[0]])(
  'unmarked history goes, from %j',
  (heading) => expect(stripReply(`Yes\n\n${heading}\n\nYour order 41 has been sent.`)).toBe('Yes'),
);

test('unmarked history stays if nothing is above it, or the writer says that the answers are in it', () => {
  const history = `${HEADERS[0]}\n\nWhich colour? Blue.`;
  expect(stripReply(history)).toBe('Which colour? Blue.');
  expect(stripReply(`My answers are below.\n\n${history}`)).toBe(`My answers are below.\n\n${history}`);
});

test.each([
  'Inline.',
  'Please find below my answers.',
  'Se mina svar nedan.',
  'Odpowiedzi poniżej.',
  'Ответы ниже.',
  'الردود أدناه.',
  '请看下面红色回复。',
  'インラインで失礼します。',
])('history stays, marked or not, below %j', (note) => {
  for (const history of [`${HEADERS[0]}\n\nWhich colour? Blue.`, `${ATTRIBUTIONS[0]}\n> Which colour? Blue.`])
    expect(stripReply(`${note}\n\n${history}`)).toBe(`${note}\n\n${history}`);
});

const MINA = { address: 'mina@sender.test', name: 'Mina Test' };

test.each([
  '030 1234567',
  'Order 41',
  'Red Shoes',
  'John Smith\n12 High Street',
  'new@sender.test',
  'Mina Test\nCancel order 41',
  'Mina\nPlease send it to:\n12 High Street',
  'Mina is away',
  'Best regards\nRefund Please',
  '注文番号 0312345678',
])('%j stays below two typed dashes, also after a quotation', (words) => {
  for (const text of [`Here it is\n--\n${words}`, `${QUOTED}\n--\n${words}`]) expect(stripReply(text, MINA)).toBe(text);
});

test.each(['Mina', 'MT', 'Best regards,\nMina Test | Head of Sales\ntel: +49 30 1234567\nwww.sender.test'])(
  "the writer's own signature %j goes below two typed dashes",
  (signature) => expect(stripReply(`Yes\n--\n${signature}`, MINA)).toBe('Yes'),
);

describe.each([
  ['unmarked', (text) => `${HEADERS[0]}\n\n${text}`],
  ['marked', (text) => `${ATTRIBUTIONS[0]}\n${text.replace(/^/gm, '> ')}`],
])('%s history', (_, historyOf) => {
  test.each([
    'We ship on Monday.\n[Mina] I am away then',
    'We ship on Monday. MT: I am away then',
    'Which colour? --> the blue one that you showed me',
    'Which colour?\nBLUE',
    'Which colour? Blue.',
    'When shall we come? Monday at 10:00',
    'Is the address right? No, we moved to Berlin in May',
    'Which colour? Blue\nWhich size?\nLarge',
  ])('stays where %j was typed into it, with no word of that above', (answered) => {
    const text = `Thanks.\n\n${historyOf(answered)}`;
    expect(stripReply(text, MINA)).toBe(text);
  });

  test('stays below a greeting and a closing with nothing between them', () => {
    const text = `Hello Shop,\n\nBest regards\nMina\n\n${historyOf('We ship on Monday. I am away then.')}`;
    expect(stripReply(text, MINA)).toBe(text);
  });

  test.each([
    'Hello Mina,\n\nDid it come?\n\nBest regards\nShop',
    '[image: logo]\nNeed help? Call us.',
    'Can you send it? Thanks.',
    'We packed your order today. Is the address still right? We ship\non Monday.',
  ])('goes where it is only %j', (earlier) =>
    expect(stripReply(`Thanks.\n\n${historyOf(earlier)}`, MINA)).toBe('Thanks.'),
  );

  test('goes where only an older message has answers in it', () => {
    const older = historyOf('Which colour?\n[Mina] Blue');
    expect(stripReply(`Thanks.\n\n${historyOf(`It is sent.\n\n${older}`)}`, MINA)).toBe('Thanks.');
  });
});

test('a short quotation goes if it is a sentence of its own', () => {
  expect(stripReply('Yes\n\n> Is it right?')).toBe('Yes');
});

test('the one quotation above a whole answer goes', () => {
  expect(stripReply(`${ATTRIBUTIONS[0]}\n${QUOTED}\n\nThanks.`)).toBe('Thanks.');
});
