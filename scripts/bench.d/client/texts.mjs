// What the benchmarks' messages say.

const WORDS = {
  latin: `The train is late again so I will come straight to the café after work Did you see what they wrote about
    Tuesday's meeting? Thanks, that sounds good! Bring 2 umbrellas and something for dinner please`,
  cyrillic: `Поезд опять опаздывает поэтому я приду прямо в кафе после работы Ты видел что они написали про
    вчерашнюю встречу? Спасибо, всё хорошо! Возьми 2 зонта и ещё чай 🙂 👍🏽 🎉`,
};

/** In one message of a hundred. */
export const RARE = { latin: "Théâtre", cyrillic: "Театрёнок" };

/** In none, though each starts like a word that is. */
export const ABSENT = { latin: "trainer", cyrillic: "поездка" };

/** Gives the function that makes message number `i`, of `length` characters. */
export function prose(script, length = 80) {
  const words = WORDS[script].split(/\s+/);
  return (i) => {
    let text = i % 100 === 0 ? RARE[script] : "";
    while (text.length < length) text += ` ${words[Math.floor(Math.random() * words.length)]}`;
    return text.trimStart().slice(0, length).toWellFormed();
  };
}
