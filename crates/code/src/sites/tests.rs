use super::*;
use crate::{Action, Reason, Speculation};

fn description<'a>(caller: Option<FrameId>, bci: u32, resume: Resume, values: &'a FrameValues) -> FrameDescription<'a> {
    let FrameValues { locals, stack, locks } = values;
    FrameDescription { caller, method: MethodId(bci + 1), bci, resume, locals, stack, locks }
}

fn every_value() -> FrameValues {
    FrameValues {
        locals: vec![
            Value::Dead,
            Value::Primitive(Location::FloatRegister(15)),
            Value::Lanes { slot: 300, first: 32, count: 1 },
            Value::Reference(Location::Slot(70_000)),
            Value::Compressed(Location::Register(14)),
            Value::Null,
        ],
        stack: [i64::MIN, -1, 0, i64::MAX].map(Value::Constant).into(),
        locks: vec![
            Lock { object: Value::Object(ObjectId(u32::MAX)), holding: Holding::Surplus },
            Lock { object: Value::Virtual(0), holding: Holding::Elided },
        ],
    }
}

#[test]
fn a_site_reads_back_as_it_was_written() {
    let kind = SiteKind::Guard(Deoptimization {
        reason: Reason::Unsupported,
        action: Action::Recompile,
        speculation: Speculation { method: MethodId(300), bci: 65_535 },
    });
    let references = [
        Reference { location: Location::Register(3), compressed: true },
        Reference { location: Location::Slot(200), compressed: false },
    ];
    let objects = [VirtualObject {
        class: ClassId(9),
        length: Some(0),
        cache: Some(super::BoxCache { array: ObjectId(3), low: -128 }),
        fields: vec![VirtualField { offset: 12, size: 4, value: Value::Virtual(0) }],
    }];
    let mut builder = SitesBuilder::default();
    let outer = builder.frame(description(None, 7, Resume::DuringCall, &every_value()));
    let inner = builder.frame(description(Some(outer), 900, Resume::Rethrow, &FrameValues::default()));
    builder.site(37, true, kind, &references, Some(inner), &objects);
    builder.site(37, false, SiteKind::Call, &[], Some(outer), &[]);
    let sites = builder.finish();

    let site = sites.at_fault(37).unwrap();
    assert_eq!(site.kind(), kind);
    assert_eq!(site.references().collect::<Vec<_>>(), references);
    assert_eq!(site.virtual_objects(), objects);
    let frames: Vec<_> = site.frames().map(|frame| (frame.method, frame.bci, frame.resume, frame.values())).collect();
    let expected = [
        (MethodId(901), 900, Resume::Rethrow, FrameValues::default()),
        (MethodId(8), 7, Resume::DuringCall, every_value()),
    ];
    assert_eq!(frames, expected);
    assert_eq!(sites.at_return(37).unwrap().kind(), SiteKind::Call);
    assert!(sites.at_return(40).is_none());
}

#[test]
fn equal_frames_are_stored_once() {
    let mut builder = SitesBuilder::default();
    let mut store = |bci| builder.frame(description(None, bci, Resume::Reexecute, &every_value()));
    let (first, other, again) = (store(1), store(2), store(1));
    assert_eq!(first, again);
    assert_ne!(first, other);
}
