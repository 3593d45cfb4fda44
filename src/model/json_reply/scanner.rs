//! Follows the structure of one JSON object as its bytes arrive, looking at each byte once.

/// Well within what `serde_json` will parse.
const DEEPEST: usize = 100;

#[derive(Debug, Default)]
pub(super) struct Scanner {
    /// The closing bracket of each open object and array.
    closers: String,
    token: Token,
    /// Whether the next string is a key.
    expects_key: bool,
    scanned: usize,
    /// How many bytes hold only finished values, and how many brackets were open there.
    settled: (usize, usize),
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Open,
    Closed,
    Invalid,
}

#[derive(Clone, Copy, Debug, Default)]
enum Token {
    #[default]
    Between,
    String {
        start: usize,
        escaped: bool,
    },
    /// A number, `true`, `false` or `null`.
    Word,
}

impl Scanner {
    /// `object` starts with `{`, and extends what the last call was given.
    pub fn advance(&mut self, object: &str) -> State {
        while let (State::Open, Some(&byte)) = (self.state, object.as_bytes().get(self.scanned)) {
            self.step(byte);
            self.scanned += 1;
        }
        self.state
    }

    pub fn scanned(&self) -> usize {
        self.scanned
    }

    /// The finished part of `object`, closed so that it parses.
    pub fn settled(&self, object: &str) -> String {
        let (length, depth) = self.settled;
        let mut json = object[..length].to_owned();
        json.extend(self.closers[..depth].chars().rev());
        json
    }

    /// Where the string value that is still arriving starts, at its quote.
    pub fn open_string(&self) -> Option<usize> {
        match self.token {
            Token::String { start, .. } if self.state == State::Open && !self.expects_key => Some(start),
            _ => None,
        }
    }

    fn step(&mut self, byte: u8) {
        let in_word = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        match self.token {
            Token::String { .. } if byte < b' ' => self.state = State::Invalid,
            Token::String { escaped: false, .. } if byte == b'"' => {
                self.token = Token::Between;
                if !self.expects_key {
                    self.settle(self.scanned + 1);
                }
            }
            Token::String { start, escaped } => {
                self.token = Token::String { start, escaped: !escaped && byte == b'\\' };
            }
            Token::Word | Token::Between if in_word => self.token = Token::Word,
            Token::Word => {
                self.token = Token::Between;
                self.settle(self.scanned);
                self.punctuate(byte);
            }
            Token::Between => self.punctuate(byte),
        }
    }

    fn punctuate(&mut self, byte: u8) {
        match byte {
            b'"' => self.token = Token::String { start: self.scanned, escaped: false },
            b'{' | b'[' if self.closers.len() < DEEPEST => {
                self.expects_key = byte == b'{';
                self.closers.push(if byte == b'{' { '}' } else { ']' });
                self.settle(self.scanned + 1);
            }
            b'}' | b']' if self.closers.ends_with(char::from(byte)) => {
                self.closers.pop();
                self.settle(self.scanned + 1);
                if self.closers.is_empty() {
                    self.state = State::Closed;
                }
            }
            b':' => self.expects_key = false,
            b',' => self.expects_key = self.closers.ends_with('}'),
            _ if byte.is_ascii_whitespace() => {}
            _ => self.state = State::Invalid,
        }
    }

    /// Nothing inside an array's item is settled until the whole item is.
    fn settle(&mut self, length: usize) {
        let depth = self.closers.len();
        if !self.closers[..depth.saturating_sub(1)].contains(']') {
            self.settled = (length, depth);
        }
    }
}
