/** Words of greetings, thanks, goodbyes and bare answers, a line for each language. */
const WORDS = `
  hi hello hey hiya howdy greetings good morning afternoon evening night day there team all how are
    you yes yeah yep yup y sure ok okay k fine alright right correct exactly absolutely definitely
    certainly of course please pls go ahead on proceed continue confirm confirmed agree agreed do it
    that this is thats its sounds looks works great perfect awesome cool got no nope nah n not now
    thanks thank thx ty so very much a lot many too again and then with for me your the i lets be
    would will bye goodbye cheers oh well just everything needed
  hola buenas buenos días tardes noches sí vale claro por favor gracias muchas adelante de acuerdo adiós
  olá oi bom boa dia tarde noite sim não pode ser obrigado obrigada muito tchau
  bonjour bonsoir salut oui non daccord merci beaucoup sil vous te plaît allez bien sûr au revoir
  hallo guten tag morgen abend moin servus ja nein bitte danke vielen dank schön gerne genau tschüss
  ciao salve buongiorno buonasera sì certo va bene per favore grazie mille
  hoi goedemorgen goedemiddag nee graag alsjeblieft alstublieft bedankt
  hej hei nej nei tack takk tak moi kyllä kiitos
  cześć dzień dobry nie proszę dziękuję ahoj dobrý den ano ne prosím děkuji
  merhaba selam evet hayır tamam lütfen teşekkürler teşekkür ederim
  привет здравствуйте добрый день да нет хорошо давайте пожалуйста спасибо привіт так ні дякую
  γεια σας ναι όχι παρακαλώ ευχαριστώ
  مرحبا أهلا السلام عليكم نعم لا حسنا من فضلك شكرا سلام بله ممنون
  שלום היי כן לא בבקשה תודה
  नमस्ते हाँ हां जी नहीं ठीक है कृपया धन्यवाद
  halo selamat pagi siang ya iya tidak tolong silakan terima kasih
  xin chào vâng dạ không cảm ơn
  สวัสดี ใช่ ไม่ ได้ ครับ ค่ะ ขอบคุณ
  你好 您好 嗨 在吗 是 是的 好 好的 对 可以 确认 不 不用 请 谢谢 謝謝 再见
  こんにちは こんばんは おはよう はい いいえ ええ お願いします ありがとう ございます
  안녕 안녕하세요 네 예 아니요 부탁합니다 감사합니다`;

/** Those of them that only answer a question. Anyone may begin with "ok" or "please". */
const ANSWERS = `yes yeah yep yup sure correct confirmed agreed no nope sí sim não oui non ja nein nee
  evet hayır да нет так ні ναι όχι نعم כן हाँ 是的 确认 はい いいえ 네 아니요`;

/** No greeting or confirmation is longer, which bounds the work. */
const LONGEST = 120;

const segmenter = new Intl.Segmenter('und', { granularity: 'word' });

/** Without case, accents or drawn-out letters, so that "Hiii" is "hi". Numbers are left out. */
function* wordsOf(text: string): Generator<string> {
  for (const { segment } of segmenter.segment(text)) {
    const word = segment
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\P{L}/gu, '')
      .replace(/(.)\1+/gu, '$1');
    if (word) yield word;
  }
}

/** What redaction leaves of a secret asks for nothing either. */
const SMALL_TALK = new Set(wordsOf(`${WORDS} redacted`));
const ANSWER_WORDS = new Set(wordsOf(ANSWERS));

/** Whether a message asks for nothing: it has no words, like "👍" or "2", or only polite ones. */
export function isSmallTalk(message: string): boolean {
  if (message.length > LONGEST) return !/\p{L}/u.test(message);
  // Segmenting is slow, and most messages are decided by their first words.
  for (const word of wordsOf(message)) if (!SMALL_TALK.has(word)) return false;
  return true;
}

const firstClauseOf = (message: string) => message.split(/\p{Terminal_Punctuation}/u, 1)[0]!;

/** Whether a message begins as "Thanks, …" or "Yes. …" do. */
export function opensWithSmallTalk(message: string): boolean {
  return isSmallTalk(firstClauseOf(message));
}

/** Whether a message begins with a yes or a no, so that something was said before it. */
export function opensWithAnswer(message: string): boolean {
  return (
    opensWithSmallTalk(message) &&
    [...wordsOf(firstClauseOf(message).slice(0, LONGEST))].some((word) => ANSWER_WORDS.has(word))
  );
}
