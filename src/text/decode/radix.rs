//! Base64, base32 and hex as one scheme: each symbol carries some bits.
//!
//! Ready-made decoders refuse what a reader accepts, such as mixed alphabets and ragged ends.

const NOT_A_SYMBOL: u8 = u8::MAX;

pub struct Radix {
    pub bits: usize,
    /// The fewest symbols that make whole bytes.
    pub group: usize,
    values: [u8; 256],
}

/// The last two alphabets are what ROT13 makes of the first two.
pub static HEX: Radix =
    Radix::new(4, 2, &[b"0123456789abcdef", b"0123456789ABCDEF", b"0123456789nopqrs", b"0123456789NOPQRS"]);

pub static BASE32: Radix =
    Radix::new(5, 8, &[b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"abcdefghijklmnopqrstuvwxyz234567"]);

pub static BASE64: Radix = Radix::new(
    6,
    4,
    &[
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
    ],
);

impl Radix {
    const fn new(bits: usize, group: usize, alphabets: &[&[u8]]) -> Self {
        let mut values = [NOT_A_SYMBOL; 256];
        let mut index = 0;
        while index < alphabets.len() << bits {
            let value = index % (1 << bits);
            values[alphabets[index >> bits][value] as usize] = value as u8;
            index += 1;
        }
        Self { bits, group, values }
    }

    pub fn has(&self, symbol: u8) -> bool {
        self.values[usize::from(symbol)] != NOT_A_SYMBOL
    }

    pub fn is_hex(&self) -> bool {
        self.bits == HEX.bits
    }

    /// Base32 is written in one case, so a run in both is a piece of base64.
    pub fn could_have_written(&self, symbols: &[u8]) -> bool {
        self.bits != BASE32.bits
            || !symbols.iter().any(u8::is_ascii_lowercase)
            || !symbols.iter().any(u8::is_ascii_uppercase)
    }

    /// Bits left over at the end are dropped.
    pub fn decode(&self, symbols: impl Iterator<Item = u8>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(symbols.size_hint().0 * self.bits / 8);
        let (mut buffer, mut held) = (0u32, 0);
        for symbol in symbols {
            buffer = buffer << self.bits | u32::from(self.values[usize::from(symbol)]);
            held += self.bits;
            if held >= 8 {
                held -= 8;
                bytes.push((buffer >> held) as u8);
            }
        }
        bytes
    }
}
