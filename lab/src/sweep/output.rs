//! What a program printed, or should print.

use std::io::{self, Write};

use sha2::{Digest, Sha256};

use crate::difference::first_difference;

/// Of a longer output, the middle is kept only as a hash.
const KEPT_BYTES: usize = 1 << 24;
const QUOTED_CHARACTERS: usize = 300;

/// How much of a program's output must be as expected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// All of it.
    #[default]
    All,
    /// Its last line, for a program that prints its own timings before.
    LastLine,
    /// None of it.
    #[serde(rename = "none")]
    Nothing,
}

pub fn hash_bytes(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text whose lines end in a line feed alone.
#[derive(Clone, Default)]
pub struct Output(pub Vec<u8>);

impl Output {
    /// The contents of a file, however it was saved.
    pub fn of(bytes: &[u8]) -> Output {
        let mut output = Output::default();
        bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(bytes)
            .iter()
            .for_each(|&byte| output.push(byte));
        output
    }

    fn push(&mut self, byte: u8) {
        self.0.pop_if(|last| (*last, byte) == (b'\r', b'\n'));
        self.0.push(byte);
        if self.0.len() == 3 * KEPT_BYTES {
            let middle = KEPT_BYTES..2 * KEPT_BYTES;
            self.0.splice(middle.clone(), hash_bytes(&self.0[middle]).into_bytes());
        }
    }

    pub fn hash(&self) -> String {
        hash_bytes(&self.0)
    }

    fn last(&self) -> Option<&[u8]> {
        self.0.rsplit(|byte| matches!(byte, b'\n' | b'\r')).find(|line| !line.is_empty())
    }

    pub fn last_line(&self) -> Option<String> {
        Some(String::from_utf8_lossy(self.last()?).chars().take(QUOTED_CHARACTERS).collect())
    }

    /// How it differs from `expected`, which is that of `whose`. A last line feed makes no difference.
    pub fn difference(&self, expected: &Output, whose: &str, check: Check) -> Option<String> {
        let [own, other] = [self, expected].map(|it| match check {
            Check::All => it.0.strip_suffix(b"\n").unwrap_or(&it.0),
            Check::LastLine => it.last().unwrap_or_default(),
            Check::Nothing => &[],
        });
        let (line, [own, other]) = (own != other).then(|| first_difference(own, other))?;
        let line =
            if check == Check::All { format!("line {line}") } else { "the last line".to_owned() };
        Some(format!("the output differs from {whose} in {line}: {own} for {other}"))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        bytes.iter().for_each(|&byte| self.push(byte));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
