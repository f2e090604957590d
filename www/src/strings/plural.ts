type Forms = Partial<Record<Intl.LDMLPluralRule, string>> & { other: string };

/** Makes a language's function from a count and the forms of a noun to, say, "1,024 messages". */
export function counter(language: string): (count: number, forms: Forms) => string {
  const rules = new Intl.PluralRules(language);
  return (count, forms) => `${count.toLocaleString(language)} ${forms[rules.select(count)] ?? forms.other}`;
}
