//! The inner loop of search. Like the cipher, it is a crate so that it gets the inlining that the rest gives up for size.

/// Code points from here on have neither case nor accents.
const FOLDED: usize = 0x2_0000;

/// Rewrites text a letter at a time, and asks for the form of each letter only once.
pub struct Folder {
    form_of: fn(char) -> String,
    /// For each code point met so far: where its folded form starts in `forms`, and in the low byte its length.
    places: Vec<u32>,
    forms: Vec<char>,
    folded: String,
}

impl Folder {
    /// `form_of` must turn ASCII into lower case.
    pub fn new(form_of: fn(char) -> String) -> Self {
        // No form starts at 0, which stands for "not met".
        Self { form_of, places: vec![0; FOLDED], forms: vec![' '], folded: String::new() }
    }

    pub fn fold(&mut self, text: &str) -> &str {
        self.folded.clear();
        if text.is_ascii() {
            self.folded.push_str(text);
            self.folded.make_ascii_lowercase();
            return &self.folded;
        }
        for letter in text.chars() {
            let Some(place) = self.places.get_mut(letter as usize) else {
                self.folded.push(letter);
                continue;
            };
            if *place == 0 {
                let start = self.forms.len();
                self.forms.extend((self.form_of)(letter).chars());
                *place = (start << 8 | (self.forms.len() - start)) as u32;
            }
            for &letter in &self.forms[*place as usize >> 8..][..*place as usize & 0xff] {
                self.folded.push(letter);
            }
        }
        &self.folded
    }

    /// Whether `text` holds each of `words`, which are folded already.
    pub fn finds(&mut self, words: &[String], text: &str) -> bool {
        let text = self.fold(text).as_bytes();
        // In most scripts the last byte of a letter says more than the first.
        let is_in = |word: &[u8]| text.windows(word.len()).any(|part| part.last() == word.last() && part == word);
        words.iter().all(|word| word.is_empty() || is_in(word.as_bytes()))
    }
}
