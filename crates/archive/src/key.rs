//! What an archive was made for.

use std::fmt::Display;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::{Decoder, Encoder, Refusal, build_id, x86};

/// Named values, all of which must be equal for an archive to be used.
///
/// Some of them also select the cache's entry. Archives that differ in those lie side by side, while one that
/// differs in another value is stale, and its successor replaces it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    kind: String,
    fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Field {
    name: String,
    value: String,
    selects: bool,
}

impl Key {
    /// `kind` is one word, which begins the name of the entry's file.
    pub fn new(kind: &str) -> Key {
        Key { kind: kind.to_owned(), fields: Vec::new() }
    }

    /// A key with this build of Calix, this CPU and that JDK.
    pub fn for_vm(kind: &str, java_home: &Path) -> Result<Key, Refusal> {
        let build = build_id::of_calix().ok_or_else(|| Refusal::Unfit("Calix was linked with no build id".into()))?;
        // Unlike the time of modification, the time of the inode's last change cannot be set back.
        let modules = fs::metadata(java_home.join("lib/modules"))?;
        let jdk = format!("{} bytes, changed at {}.{:09}", modules.len(), modules.ctime(), modules.ctime_nsec());
        Ok(Key::new(kind)
            .selecting("JDK's folder", java_home.display())
            .selecting("executable", std::env::current_exe()?.display())
            .selecting("CPU", x86::cpu())
            .requiring("JDK", jdk)
            .requiring("build of Calix", build))
    }

    pub fn selecting(self, name: &str, value: impl Display) -> Key {
        self.with(name, value, true)
    }

    /// The name must fit "the … has changed".
    pub fn requiring(self, name: &str, value: impl Display) -> Key {
        self.with(name, value, false)
    }

    fn with(mut self, name: &str, value: impl Display, selects: bool) -> Key {
        self.fields.push(Field { name: name.to_owned(), value: value.to_string(), selects });
        self
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.value.as_str())
    }

    /// The names and values that select the entry.
    pub fn selectors(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().filter(|field| field.selects).map(|field| (field.name.as_str(), field.value.as_str()))
    }

    /// Whether an archive with the `stored` key may be used.
    pub fn accept(&self, stored: &Key) -> Result<(), Refusal> {
        if self == stored {
            return Ok(());
        }
        let differing = self.fields.iter().find(|field| !stored.fields.contains(field));
        Err(Refusal::Stale(differing.map_or("key", |field| &field.name).to_owned()))
    }

    /// A number for the cache's entry. A collision costs only speed, since the whole key is compared.
    pub(crate) fn entry(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.kind.hash(&mut hasher);
        self.fields.iter().filter(|field| field.selects).for_each(|field| field.value.hash(&mut hasher));
        hasher.finish()
    }

    pub(crate) fn encode(&self, out: &mut Encoder) {
        out.text(&self.kind);
        out.list(&self.fields, |out, field| {
            out.text(&field.name);
            out.text(&field.value);
            out.number(field.selects.into());
        });
    }

    pub(crate) fn decode(from: &mut Decoder) -> Option<Key> {
        let kind = from.text()?.to_owned();
        let fields = from.list(|from| {
            Some(Field { name: from.text()?.to_owned(), value: from.text()?.to_owned(), selects: from.number()? != 0 })
        })?;
        Some(Key { kind, fields })
    }
}
