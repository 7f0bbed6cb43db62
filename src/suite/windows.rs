//! Numbers the words of 1 to N letters that occur in a walk.
//!
//! A walk need only remember its last N - 1 letters, its *context*. Each new letter ends one word of
//! every length, and those are the suffixes of the longest.

use hashbrown::HashMap;

/// The number of a word. 0 is the empty one.
pub(super) type Window = u32;

#[derive(Clone, Copy, Default)]
struct Word {
    /// The word without its last letter, and without its first.
    prefix: Window,
    suffix: Window,
    letter: u32,
    length: u32,
}

#[derive(Clone)]
pub(super) struct Windows {
    length: u32,
    words: Vec<Word>,
    longer: HashMap<(Window, u32), Window>,
}

impl Windows {
    pub fn new(length: u32) -> Self {
        Self { length, words: vec![Word::default()], longer: HashMap::new() }
    }

    /// How many words have a number, the empty one included.
    pub fn count(&self) -> usize {
        self.words.len()
    }

    /// The longest word that ends with this letter, after a context.
    pub fn after(&mut self, context: Window, letter: u32) -> Window {
        if let Some(&known) = self.longer.get(&(context, letter)) {
            return known;
        }
        let before = self.words[context as usize];
        let suffix = if context == 0 { 0 } else { self.after(before.suffix, letter) };
        self.words.push(Word { prefix: context, suffix, letter, length: before.length + 1 });
        *self.longer.entry((context, letter)).or_insert(self.words.len() as Window - 1)
    }

    /// What is to be remembered of the longest word so far.
    pub fn context(&self, window: Window) -> Window {
        let word = self.words[window as usize];
        if word.length == self.length { word.suffix } else { window }
    }

    /// The word and its shorter ends.
    pub fn suffixes(&self, window: Window) -> impl Iterator<Item = Window> {
        let all = std::iter::successors(Some(window), |&it| Some(self.words[it as usize].suffix));
        all.take_while(|&it| it != 0)
    }

    /// The word and its shorter beginnings.
    pub fn prefixes(&self, window: Window) -> impl Iterator<Item = Window> {
        let all = std::iter::successors(Some(window), |&it| Some(self.words[it as usize].prefix));
        all.take_while(|&it| it != 0)
    }

    pub fn length_of(&self, window: Window) -> u32 {
        self.words[window as usize].length
    }

    pub fn letters(&self, window: Window) -> Vec<u32> {
        let mut letters: Vec<_> =
            self.prefixes(window).map(|it| self.words[it as usize].letter).collect();
        letters.reverse();
        letters
    }

    pub fn find(&self, letters: &[u32]) -> Option<Window> {
        letters.iter().try_fold(0, |word, &letter| self.longer.get(&(word, letter)).copied())
    }
}
