//! Numbers and strings in a row, for the header and for sections that are read rather than mapped.

/// Appends values. A number takes seven bits a byte, the lowest first.
#[derive(Default)]
pub struct Encoder(Vec<u8>);

impl Encoder {
    #[inline]
    pub fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn size(&mut self, value: usize) {
        self.number(value as u64);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.size(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Encoder, T)) {
        let items: Vec<T> = items.into_iter().collect();
        self.size(items.len());
        items.into_iter().for_each(|item| each(self, item));
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Takes values in the order of their encoding. `None` means that the bytes hold no such value.
#[derive(Clone)]
pub struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Decoder<'a> {
        Decoder(bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    #[inline]
    pub fn size(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.size()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn list<T>(&mut self, mut each: impl FnMut(&mut Decoder<'a>) -> Option<T>) -> Option<Vec<T>> {
        (0..self.size()?).map(|_| each(self)).collect()
    }
}
