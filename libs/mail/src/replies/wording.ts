/** The words that mail programs write around a quoted message, in the languages that Postern knows. */

const anyOf = (...groups: string[]) => `(?:${groups.join('|')})`;

/** A word in a script that has spaces must stand alone. */
const word = (pattern: string) => String.raw`(?<!\p{L})${pattern}(?!\p{L})`;

export const WROTE = new RegExp(
  anyOf(
    word(
      anyOf(
        'wrote|writes|^quoting|^zitat von|schrieb|(?:folgendes )?geschrieben|schreef|het volgende geschreven|skrev|skreiv|skrifaði|kirjoitti|kirjutas',
        'a écrit|escribió|escreveu|ha scritto|va escriure|ha escrit|a scris|írta|yazdı|menulis|đã viết|έγραψε',
        String.raw`napisał\(a\)|napisała?|pisze|napsal\(a\)|napsala?|nap[ií]sal\(a\)|nap[ií]sa(?:la?|o)|rašė|rakstīja`,
        String.raw`написал\(а\)|написала?|написа|пишет|написав|пише|نوشت|نوشته است|كتب|كتبت|لکھا|כתב/ה|כתבה?|מאת|लिखा`,
      ),
    ),
    '写道|寫道|書きました|のメール|작성|เขียนว่า',
  ),
  'iu',
);

/** The first word of "On Monday, Ada wrote:". In the middle of a line it shows that the writer's text comes first. */
export const LATE_OPENING = /\S\s*(?:On|Am|Le|Op|El|Em|Il|Den|Dne|W dniu|در تاریخ) /u;

const label = (...groups: string[]) => new RegExp(String.raw`^${anyOf(...groups)} ?[:：]`, 'iu');

/** The labels in the copy of a header that Outlook and others put above a message. */
export const LABELS = {
  from: label(
    'from|von|van|de|da|fra|från|frá|od|lähettäjä|saatja|feladó|kimden|gönderen|de la|expéditeur|mittente|nadawca',
    'šalje|nuo|no|dari|từ|от|от кого|від|від кого|από|از|فرستنده|من|מאת|发件人|寄件者|寄件人|差出人|送信者|보낸 ?사람|จาก|प्रेषक',
  ),
  date: label(
    'sent|date|gesendet|datum|verzonden|envoyé(?: le)?|enviad[oa](?: el| em)?|enviadas?|fecha|data|inviato|sendt|dato',
    'skickat|lähetetty|päivämäärä|saadetud|wysłan[oe]|odesláno|odoslané|poslano|elküldve|küldve|dátum|gönderil(?:di|en)',
    'enviat(?: el)?|gönderilme|gönderme tarihi|tarih|trimis|išsiųsta|nosūtīts|dikirim|terkirim|tanggal|đã gửi|ngày|отправлено|дата|надіслано',
    'изпратено|στάλθηκε|ημερομηνία|ارسال(?: ?شده)?|فرستاده ?شده|تاریخ(?: ارسال)?|تم الإرسال|التاريخ|נשלח|תאריך',
    '发送时间|日期|时间|寄件日期|傳送時間|送信日時|日時|日付|보낸 ?날짜|날짜|ส่ง|วันที่|भेजा गया',
  ),
  to: label(
    'to|an|aan|à|a|pour|para|til|till|vastaanottaja|adressaat|do|komu|za|címzett|kime|alıcı|către|kam|kepada|đến|tới',
    'per a|prima|кому|до|προς|به|گیرنده|إلى|אל|收件人|收件者|宛先|받는 ?사람|ถึง|प्रति',
  ),
  subject: label(
    'subject|betreff|onderwerp|objet|sujet|asunto|assunto|assumpte|oggetto|emne|ämne|efni|aihe|teema|temat|předmět',
    'predmet|zadeva|tárgy|konu|subiect|tema|tēma|subjek|perihal|chủ đề|тема|относно|θέμα|موضوع|الموضوع|נושא',
    '主题|主旨|件名|제목|เรื่อง|विषय',
  ),
};

/** The title in a line such as "-----Original Message-----". */
export const MESSAGE_TITLE = new RegExp(
  `^${anyOf(
    '(?:original|forwarded|reply) (?:message|e-?mail)|(?:ursprüngliche|weitergeleitete|original)[ -]?nachricht',
    '(?:oorspronkelijk|origineel|doorgestuurd) bericht|(?:message|e-?mail) (?:d.origine|original|transféré)',
    'mensa(?:je|gem) (?:original|reenviado|encaminhada)|messaggio (?:originale|inoltrato)|mesaj original',
    '(?:oprindelig meddelelse|opprinnelig melding|ursprungligt meddelande|originalmeddelande|alkuperäinen viesti)',
    'oryginalna wiadomość|wiadomość oryginalna|původní (?:zpráva|e-?mail)|eredeti üzenet|orijinal mesaj|özgün ileti',
    '(?:исходное|пересылаемое) сообщение|αρχικό μήνυμα|پیام اصلی|الرسالة الأصلية|הודעה מקורית',
    '原始邮件|原始郵件|邮件原件|元のメッセージ|원본 메시지|원본 메일',
  )}$`,
  'iu',
);

export const FORWARD_INTRODUCTION =
  /^(?:begin forwarded message|anfang der weitergeleiteten nachricht|début du message (?:transféré|réexpédié)) ?:$/i;

/** The writer says that the answers are inside the quoted message. */
export const ANSWERS_INSIDE = new RegExp(
  anyOf(
    String.raw`\b(?:answers?|answered|comments?|repl(?:y|ies|ied)|responses?|notes|see)\b[^.\n]{0,30}\b(?:in-?line|below|marked|in (?:red|blue|green|bold|caps))\b`,
    String.raw`(?:^|\n)in-?line\b|\b(?:below|in-?line)\b[^.\n]{0,30}\b(?:answers|comments|replies|responses)\b`,
    String.raw`\b(?:antwort|anmerkung|kommentar|siehe)[^.\n]{0,30}\b(?:unten|im text|in rot)\b`,
    String.raw`\b(?:réponses?|commentaires|voir)\b[^.\n]{0,30}\b(?:ci-dessous|dans le texte|en rouge)\b`,
    String.raw`\b(?:respuestas?|respostas?|risposte|antwoorden|zie)\b[^.\n]{0,30}\b(?:abajo|abaixo|sotto|hieronder|en rojo)\b`,
    String.raw`\b(?:svar|kommentarer|vastaukset|odpowiedzi|odpovědi|cevap|yanıt)[^.\n]{0,30}\b(?:nedan|nedenfor|alla\b|poniżej|níže|aşağıda)`,
    String.raw`(?:ответ|коммент|відповід)[^.\n]{0,30}(?:ниже|нижче|в тексте|по тексту|красным)`,
    String.raw`(?:پاسخ|جواب|الردود|ردي|الإجاب)[^.\n]{0,30}(?:در زیر|پایین|قرمز|أدناه|بالأحمر)`,
    '(?:[红紅]色?|下面|下方)[^。\\n]{0,10}(?:回复|回覆|答复)|(?:回复|回覆|答复)[见見]下|インライン|赤字で',
  ),
  'i',
);

/** How a line starts that the writer adds below the signature. */
export const POSTSCRIPT =
  /^(?:p\.? ?p?\.?[sd]\b|n\.?b\b|btw\b|by the way|übrigens|з\.?ы|پ\.ن|پی ?نوشت|追伸|附言|추신)/i;

const DEVICE = anyOf(
  'iphone|ipad|ipod|android|samsung|galaxy|huawei|xiaomi|pixel|blackberry|htc|xperia|nokia|windows|outlook',
  'gmail|yahoo|aol|proton ?mail|k-9|thunderbird|airmail|superhuman|spark',
);
const OWN_DEVICE = String.raw`(?:(?:smart|cell ?|mobile )?phone|mobile(?: device)?|cell|tablet|handy|mobiltelefon|mobilgerät|móvil|celular)`;
const MY = 'my|meinem|mijn|mon|mi|meu|mio|min|mojego|mého|моего';
const SENT = anyOf(
  'sent (?:from|via|with|using)|get(?= outlook for)|gesendet (?:von|mit)|von(?= meinem| .* gesendet)|diese nachricht wurde von|(?:verzonden|verstuurd) (?:vanaf|met|vanuit)',
  'envoyé (?:de|depuis|à partir de)|obtenir|télécharger|enviado (?:desde|d[eo])|obtener|obter o|inviato da(?:l)?|scarica',
  'sendt fra|skickat från|hämta|hent|wysłane z|odesláno z|lähetetty|отправлено (?:с|из)|надіслано з|ارسال ?شده از|أُ?رسلت من',
);
/** Words that may stand beside the name of a device or a program. Any other word makes the line the writer's. */
const FILLER = anyOf(
  DEVICE,
  OWN_DEVICE,
  String.raw`the|for|on|für|mit|voor|pour|para|per|för|for|для|mail|app|ios|mac|secure|email|gesendet|من|\p{L}?\d+\p{L}?`,
);

/** A whole line that a phone or a mail program adds, such as "Sent from my iPhone". */
export const DEVICE_SIGNATURE = new RegExp(
  `^${anyOf(
    String.raw`${SENT} (?:(?:${MY}) ${OWN_DEVICE}|(?:(?:${MY}|mail for|mail für) )?${DEVICE})(?:[ -]${FILLER}){0,6}(?:[.,] (?:please )?excuse (?:\w+ )?(?:typos|brevity))?`,
    String.raw`(?:从我的|從我的|发自我的) ?${DEVICE} ?(?:发送|傳送)?|${DEVICE}から送信|나의 ${DEVICE}에서 보냄|${DEVICE}'umdan gönderildi`,
  )}\\.?$`,
  'iu',
);

/** How an answer starts that was typed after a question. */
export const ANSWER_OPENING =
  /^(?:(?:a|ans|answer|antwort|réponse|respuesta|ответ|پاسخ) ?:|(?:yes|no|ok|done|ja|nein|nee|nej|oui|non|s[íì]|sim|não|tak|nie|да|нет|بله|خیر|نعم|لا)(?:[,.!،]|$)|はい|いいえ)/i;

/** A whole line that opens a letter, such as "Hello Ada,". */
export const GREETING =
  /^(?:hi|hello|hey|dear|hallo|liebe[rs]?|hoi|beste|hej|hei|bonjour|salut|hola|olá|ciao|здравствуйте|привет|سلام|مرحبا)(?: \p{Lu}[\p{L}.]{0,30}){0,3}[,،:!]?$/iu;

const CLOSING_WORDS = anyOf(
  '(?:(?:best|kind|warm) )?regards|best(?: wishes)?|cheers|(?:yours )?sincerely|(?:many )?thanks(?=,)|thank you(?=,)',
  '(?:viele|beste|liebe|freundliche) grü(?:ß|ss)e|mit (?:freundlichen|lieben|besten) grü(?:ß|ss)en|gruß',
  '(?:met )?vriendelijke groet(?:en)?|(?:bien )?cordialement|saludos|un saludo|atenciosamente|cordiali saluti',
  'med vänliga hälsningar|med venlig hilsen|med vennlig hilsen|pozdrawiam|s pozdravem|с уважением|با احترام',
);

/** A whole line that closes a letter, in one language or two. */
export const CLOSING = new RegExp(`^${CLOSING_WORDS}(?: / ${CLOSING_WORDS})?[,،]?$`, 'iu');

/** The small words in a title or a name, as in "Head of Sales". */
export const TITLE_FILLER = /^(?:of|and|at|for|the|in|und|für|von|van|der|de|du|la|et|y|di|da)$/;
