use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use calix_layout::space::PAGE;

use crate::{Archive, Builder, Cache, Key, Refusal};

const CONTENT: &[u8] = b"the section's bytes";
const ENTRY_SIZE: u64 = 2 * PAGE as u64;

fn key(program: &str) -> Key {
    Key::new("test").selecting("program", program).requiring("JDK", 25)
}

fn archive(key: Key) -> Builder<'static> {
    let mut builder = Builder::new(key);
    builder.add("empty", Vec::new());
    builder.add("content", CONTENT);
    builder
}

fn cache_for(entries: u64) -> (TempDir, Cache) {
    let home = TempDir::new().unwrap();
    let cache = Cache::new(home.path().join("calix"), entries * ENTRY_SIZE);
    (home, cache)
}

fn store(cache: &Cache, key: Key) {
    cache.claim(&key).unwrap().await_turn().unwrap().store(&archive(key)).unwrap();
}

fn read(cache: &Cache, key: &Key) -> Result<&'static [u8], Refusal> {
    cache.load(key)?.bytes("content")
}

/// Stores an entry, spoils its file, and expects a refusal.
fn check(spoil: impl FnOnce(&mut Vec<u8>), expected: Refusal) {
    let (_home, cache) = cache_for(1);
    store(&cache, key("a"));
    let path = cache.path_of(&key("a"));
    let mut bytes = fs::read(&path).unwrap();
    spoil(&mut bytes);
    fs::write(&path, bytes).unwrap();
    assert_eq!(read(&cache, &key("a")), Err(expected));
}

#[test]
fn a_spoilt_file_is_refused() {
    for length in [0, 10, 30, PAGE, 2 * PAGE - 1] {
        check(|bytes| bytes.truncate(length), Refusal::Truncated);
    }
    check(|bytes| bytes[0] ^= 1, Refusal::OtherFormat);
    check(|bytes| bytes[8] += 1, Refusal::OtherFormat);
    check(|bytes| bytes[15] = 0xff, Refusal::Truncated);
    check(|bytes| bytes[30] ^= 1, Refusal::Damaged("table".into()));
    check(|bytes| bytes[PAGE + 3] ^= 1, Refusal::Damaged("content".into()));
    check(|bytes| bytes[2 * PAGE - 1] ^= 1, Refusal::Damaged("content".into()));
}

#[test]
fn a_key_selects_an_entry_and_must_match() {
    let (_home, cache) = cache_for(1);
    assert_eq!(read(&cache, &key("a")), Err(Refusal::Absent));
    store(&cache, key("a"));
    assert_eq!(read(&cache, &key("a")), Ok(CONTENT));
    assert_eq!(read(&cache, &key("b")), Err(Refusal::Absent));
    let newer = Key::new("test").selecting("program", "a").requiring("JDK", 26);
    assert_eq!(read(&cache, &newer), Err(Refusal::Stale("JDK".into())));
}

#[test]
fn an_archive_can_follow_other_bytes() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&[7; 3 * PAGE]).unwrap();
    archive(key("a")).write_to(&mut file).unwrap();
    let archive = Archive::open(file, 3 * PAGE as u64).unwrap();
    assert_eq!((archive.key(), archive.bytes("content")), (&key("a"), Ok(CONTENT)));
    assert_eq!(archive.bytes("empty"), Ok(&[][..]));
}

#[test]
fn what_others_can_write_is_refused() {
    let (_home, cache) = cache_for(1);
    store(&cache, key("a"));
    for (path, mode) in [(cache.path_of(&key("a")), 0o620), (cache.folder().to_owned(), 0o707)] {
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        assert_eq!(read(&cache, &key("a")), Err(Refusal::NotPrivate(path)));
    }
    assert!(cache.claim(&key("b")).is_none());
}

#[test]
fn the_entry_that_went_unused_for_longest_is_evicted() {
    let (_home, cache) = cache_for(2);
    for (program, hours) in [("a", 2), ("b", 1)] {
        store(&cache, key(program));
        let written = SystemTime::now() - Duration::from_hours(hours);
        File::open(cache.path_of(&key(program))).unwrap().set_modified(written).unwrap();
    }
    cache.load(&key("a")).unwrap();
    store(&cache, key("c"));
    assert_eq!(["a", "b", "c"].map(|program| cache.load(&key(program)).is_ok()), [true, false, true]);
    cache.clear().unwrap();
    assert!(cache.entries().is_empty());
}

#[test]
fn a_failed_write_keeps_the_old_entry_and_leaves_nothing() {
    let (_home, cache) = cache_for(1);
    store(&cache, key("a"));
    let writer = cache.claim(&key("a")).unwrap().await_turn().unwrap();
    let full = |file: &mut File| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into()));
    assert!(writer.store_with(&key("a"), full).is_err());
    assert!(writer.store_with(&key("a"), |file| file.set_len(ENTRY_SIZE + 1)).is_err());
    assert_eq!(read(&cache, &key("a")), Ok(CONTENT));
    assert_eq!(fs::read_dir(cache.folder()).unwrap().count(), 2, "the entry and the lock");
}

#[test]
fn an_entry_has_one_writer_and_the_queue_an_end() {
    let (_home, cache) = cache_for(1);
    let first = cache.claim(&key("a")).unwrap();
    assert!(cache.claim(&key("a")).is_none());
    let others: Vec<_> = (0..20).filter_map(|program| cache.claim(&key(&program.to_string()))).collect();
    assert_eq!(others.len(), 7);
    drop(first);
    assert!(cache.claim(&key("a")).is_some());
}
