//! What the builder needs of a `module-info.class`. The VM never loads one, so its parser refuses them.

#[derive(Default)]
pub struct ModuleInfo {
    pub name: Vec<u8>,
    pub main_class: Option<Vec<u8>>,
    /// Pairs of a service and a class that provides it.
    pub provides: Vec<(Vec<u8>, Vec<u8>)>,
}

enum Entry<'a> {
    Text(&'a [u8]),
    /// A class, module or package.
    Named(usize),
    Other,
}

struct Reader<'a> {
    rest: &'a [u8],
    pool: Vec<Entry<'a>>,
}

impl ModuleInfo {
    /// `None` if it is malformed, which the JDK will say in its own words.
    pub fn parse(bytes: &[u8]) -> Option<ModuleInfo> {
        let mut reader = Reader { rest: bytes.get(8..)?, pool: vec![Entry::Other] };
        reader.pool()?;
        // The flags, the class, the superclass, and three tables that are empty.
        reader.skip(6)?;
        let mut info = ModuleInfo::default();
        for _ in 0..reader.word()? {
            let name = reader.text()?;
            let length = reader.word()? << 16 | reader.word()?;
            let next = reader.rest.get(length..)?;
            match name {
                b"Module" => reader.module(&mut info)?,
                b"ModuleMainClass" => info.main_class = Some(reader.text()?.to_vec()),
                _ => {}
            }
            reader.rest = next;
        }
        Some(info)
    }
}

impl<'a> Reader<'a> {
    /// JVMS 4.4.
    fn pool(&mut self) -> Option<()> {
        let count = self.word()?;
        while self.pool.len() < count {
            let entry = match self.rest.split_off_first()? {
                1 => self.word().and_then(|length| self.rest.split_off(..length)).map(Entry::Text),
                7 | 19 | 20 => self.word().map(Entry::Named),
                3 | 4 | 12 => self.skip(2).map(|()| Entry::Other),
                8 => self.skip(1).map(|()| Entry::Other),
                5 | 6 => {
                    self.pool.push(Entry::Other);
                    self.skip(4).map(|()| Entry::Other)
                }
                _ => None,
            };
            self.pool.push(entry?);
        }
        Some(())
    }

    /// JVMS 4.7.25.
    fn module(&mut self, info: &mut ModuleInfo) -> Option<()> {
        info.name = self.text()?.to_vec();
        self.skip(2)?;
        self.skip_rows(3)?;
        for _exports_and_opens in 0..2 {
            (0..self.word()?).try_for_each(|_| self.skip(2).and_then(|()| self.skip_rows(1)))?;
        }
        self.skip_rows(1)?;
        for _ in 0..self.word()? {
            let service = self.text()?;
            for _ in 0..self.word()? {
                info.provides.push((service.to_vec(), self.text()?.to_vec()));
            }
        }
        Some(())
    }

    fn word(&mut self) -> Option<usize> {
        Some(u16::from_be_bytes(*self.rest.split_off(..2)?.first_chunk()?).into())
    }

    fn skip(&mut self, words: usize) -> Option<()> {
        self.rest.split_off(..2 * words).map(drop)
    }

    fn skip_rows(&mut self, words: usize) -> Option<()> {
        self.word().and_then(|count| self.skip(count * words))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let index = self.word()?;
        let index = if let Entry::Named(name) = self.pool.get(index)? { *name } else { index };
        if let Entry::Text(text) = self.pool.get(index)? { Some(text) } else { None }
    }
}
