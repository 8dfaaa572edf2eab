use calix_code::*;

use crate::*;

fn key(name: u32, fingerprint: u64, index: u16) -> MethodKey {
    MethodKey { holder: ClassKey { name, fingerprint }, index }
}

fn code() -> CompiledMethod {
    let mut sites = SitesBuilder::default();
    sites.site(5, false, SiteKind::Call, &[Reference { location: Location::Slot(2), compressed: true }], None, &[]);
    let targets = [Target::Class(ClassId(300)), Target::Root(ObjectId(1)), Target::Stub(Stub::Poll), Target::Code];
    let kinds = [RelocationKind::Absolute, RelocationKind::Relative].into_iter().cycle();
    let relocation = |((target, kind), offset)| Relocation { offset, kind, target };
    CompiledMethod {
        bytes: (0..40).collect(),
        instructions_size: 32,
        relocations: targets.into_iter().zip(kinds).zip(0..).map(relocation).collect(),
        frame_size: 24,
        sites: sites.finish(),
        dependencies: vec![
            Dependency::LeafClass(ClassId(1)),
            Dependency::UniqueMethod { context: ClassId(2), method: MethodId(3) },
            Dependency::CallSiteTarget { call_site: ObjectId(4), target: ObjectId(5) },
        ],
        origins: Vec::new(),
    }
}

fn profile(count: u64) -> StoredProfile {
    let twin = Twin { key: key(1, u64::MAX, 0).holder, rank: 2 };
    StoredProfile {
        is_hot: true,
        invocations: count,
        compiled_size: Some(0),
        failed: vec![(3, Reason::Unreached)],
        counts: vec![(3, Counted::Branch, [0, count].into()), (3, Counted::Thrown, [1][..].into())],
        types: vec![(9, StoredTypes { rows: vec![(twin, count as u32)], others: 1, nulls: 0 })],
    }
}

#[test]
fn code_is_read_as_it_was_written() {
    let bytes = StoredCode::encode(Some(0), Stage::Provisional, b"facts", &code()).unwrap();
    let stored = StoredCode::decode(&bytes).unwrap();
    assert_eq!((stored.osr_bci, stored.stage, stored.facts), (Some(0), Stage::Provisional, &b"facts"[..]));
    assert_eq!(format!("{:?}", stored.machine_code().unwrap()), format!("{:?}", code()));
    assert!((0..bytes.len()).all(|end| StoredCode::decode(&bytes[..end]).and_then(|it| it.machine_code()).is_none()));
}

#[test]
fn an_address_is_not_stored() {
    let mut code = code();
    code.relocations[0].target = Target::Address(0x1000);
    assert!(StoredCode::encode(None, Stage::Final, &[], &code).is_none());
}

#[test]
fn counts_are_rough_but_never_vanish() {
    for (count, kept) in [(0, 0), (1, 1), (15, 15), (17, 16), (4711, 4608), (4999, 4608)] {
        assert_eq!(StoredProfile::decode(&profile(count).encode()), Some(profile(kept)));
    }
}

#[test]
fn a_methods_items_are_found_in_order() {
    let item = |method, bytes| Item { method, age: 1, is_outgrown: true, bytes };
    let items = vec![
        item(key(7, 1, 2), b"first"),
        item(key(8, 1, 1), b"of another method in the same slot"),
        item(key(1, 1, 0), b""),
        item(key(7, 2, 2), b"second"),
    ];
    let bytes = Store::encode(1, items.clone(), Vec::new());
    let store = Store::decode(&bytes).unwrap();
    assert_eq!(store.code.namesakes(7, 2).map(|(_, item)| item).collect::<Vec<_>>(), [items[0], items[3]]);
    assert_eq!(store.code.namesakes(7, 3).count() + store.profiles.items().count(), 0);
    assert_eq!([0, 1, 2].map(|processor| store.runs_on(processor)), [false, true, true]);

    for position in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[position] ^= 0xff;
        assert!(Store::decode(&damaged).is_none_or(|store| store.code.items().count() <= bytes.len()));
    }
}
