//! The bulk routines, for every small size and each instruction set.

use calix_code::Stub;
use calix_codegen::x86::Assembler;

use crate::programs::Random;

type Routine = extern "C" fn(usize, usize, usize, usize) -> usize;

const LONGEST: usize = 400;

/// Calls `case` with the routine, a length, and bytes drawn from `alphabet` that outlast three such ranges of ints.
fn check(stub: Stub, alphabet: &[u8], mut case: impl FnMut(Routine, usize, &mut [u8], &mut Random)) {
    for cpu in crate::processors() {
        let mut a = Assembler::for_cpu(cpu);
        a.routine(stub);
        let mut code = a.finish();
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
        // SAFETY: the mapping is new and large enough, and a routine can be called as C.
        let routine: Routine = unsafe {
            let start = libc::mmap(std::ptr::null_mut(), code.bytes.len(), protection, flags, -1, 0);
            code.relocate(start as u32);
            start.cast::<u8>().copy_from(code.bytes.as_ptr(), code.bytes.len());
            std::mem::transmute(start)
        };
        let mut random = Random::new(0);
        for length in (0..LONGEST).flat_map(|length| [length; 4]) {
            let mut bytes: Vec<_> = (0..12 * LONGEST).map(|_| random.pick(alphabet)).collect();
            case(routine, length, &mut bytes, &mut random);
        }
    }
}

fn address(bytes: &mut [u8], index: usize) -> usize {
    bytes.as_mut_ptr() as usize + index
}

fn every_byte() -> Vec<u8> {
    (0..=255).collect()
}

#[test]
fn copy() {
    check(Stub::CopyBytes, &every_byte(), |copy, length, bytes, random| {
        let (to, from) = (random.below(length + 2), random.below(length + 2));
        let mut expected = bytes.to_vec();
        expected.copy_within(from..from + length, to);
        copy(address(bytes, to), address(bytes, from), length, 0);
        assert_eq!(bytes, expected, "{length} bytes from {from} to {to}");
    });
}

#[test]
fn fill() {
    check(Stub::Fill, &[7], |fill, length, bytes, random| {
        let size = 1 << random.below(4);
        let pattern: [u8; 8] = std::array::from_fn(|index| (index % size) as u8);
        let mut expected = bytes.to_vec();
        (0..length * size).for_each(|index| expected[8 + index] = pattern[index % size]);
        fill(address(bytes, 8), usize::from_le_bytes(pattern), length * size, 0);
        assert_eq!(bytes, expected);
    });
}

#[test]
fn inflate() {
    check(Stub::Inflate, &every_byte(), |inflate, length, bytes, _| {
        let mut expected = bytes.to_vec();
        (0..length).for_each(|index| expected[LONGEST + 2 * index..][..2].copy_from_slice(&[bytes[index], 0]));
        inflate(address(bytes, LONGEST), address(bytes, 0), length, 0);
        assert_eq!(bytes, expected);
    });
}

#[test]
fn narrow() {
    check(Stub::Narrow, &every_byte(), |narrow, length, bytes, random| {
        let (stop, target) = (random.below(2 * length + 1), 6 * LONGEST);
        (0..2 * LONGEST).for_each(|index| bytes[2 * index + 1] = u8::from(index == stop));
        let mut expected = bytes.to_vec();
        (0..stop.min(length)).for_each(|index| expected[target + index] = bytes[2 * index]);
        assert_eq!(narrow(address(bytes, target), address(bytes, 0), length, 0xff00), stop.min(length));
        assert_eq!(bytes, expected);
    });
}

#[test]
fn searches_find_the_first_hit_within_the_range() {
    for stub in [Stub::Mismatch, Stub::FindByte, Stub::FindChar, Stub::FindNegative] {
        check(stub, &[1], |find, length, bytes, random| {
            let (length, hit) = (length & !usize::from(stub == Stub::FindChar), random.below(length + 5) & !1);
            bytes[hit] = 0x80;
            bytes[hit + 2 * random.below(9)] = 0x80;
            let second = match stub {
                Stub::Mismatch => address(bytes, 4 * LONGEST),
                Stub::FindNegative => length,
                _ => 0x0180,
            };
            assert_eq!(find(address(bytes, 0), second, length, 0), hit.min(length), "{stub}");
        });
    }
}

#[test]
fn substring() {
    check(Stub::FindBytes, b"ab", |find, places, bytes, random| {
        let (start, size) = (4 * LONGEST, 1 + random.below(10));
        let expected = (0..places).find(|&place| bytes[place..][..size] == bytes[start..][..size]);
        assert_eq!(find(address(bytes, 0), address(bytes, start), places, size), expected.unwrap_or(places));
    });
}

#[test]
fn substring_among_chars() {
    for (stub, unit) in [(Stub::FindChars, 2), (Stub::FindLatin1, 1)] {
        check(stub, b"\0\0a", |find, places, bytes, random| {
            let (start, length) = (4 * LONGEST, 1 + random.below(4));
            let needle =
                bytes[start..].chunks(unit).take(length).flat_map(|char| [char[0], *char.get(1).unwrap_or(&0)]);
            let needle: Vec<u8> = needle.collect();
            let expected = (0..places).find(|&place| bytes[2 * place..].starts_with(&needle)).unwrap_or(places);
            assert_eq!(find(address(bytes, 0), address(bytes, start), 2 * places, length), 2 * expected, "{stub}");
        });
    }
}

#[test]
fn hashes() {
    type Read = fn(&[u8]) -> i32;
    let readers: [(Stub, usize, Read); 4] = [
        (Stub::HashUnsignedBytes, 1, |bytes| bytes[0].into()),
        (Stub::HashBytes, 1, |bytes| (bytes[0] as i8).into()),
        (Stub::HashChars, 2, |bytes| u16::from_le_bytes(bytes.try_into().unwrap()).into()),
        (Stub::HashInts, 4, |bytes| i32::from_le_bytes(bytes.try_into().unwrap())),
    ];
    for (stub, size, read) in readers {
        check(stub, &every_byte(), |hash, length, bytes, _| {
            let elements = bytes.chunks(size).take(length).map(read);
            let expected = elements.fold(5, |hash: i32, element| hash.wrapping_mul(31).wrapping_add(element));
            assert_eq!(hash(address(bytes, 0), length, 5, 0) as i32, expected, "{stub}");
        });
    }
}
