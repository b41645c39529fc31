//! ELF files, archives and listings.

use std::process::Command;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_isa::elf::{self, File};
use trilane_isa::nyuzi::{disassemble_image, disassemble_object};
use trilane_isa::object::*;
use trilane_isa::{Segment, hex};

use super::*;

fn linked(object: Object) -> Image {
    link::link(&[Input::new("a.o", object)], &Options::default()).unwrap()
}

fn stored(object: &Object) -> Object {
    match elf::read(&elf::write_object(object).unwrap()).unwrap() {
        File::Object(object) => object,
        other => panic!("not an object: {other:?}"),
    }
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        bytes.extend(
            format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 0, 644, contents.len()).bytes(),
        );
        bytes.extend(*contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

fn with_lines(image: Image) -> Image {
    let line = |file: &str, line| Some(trilane_isa::SourceLine { file: file.into(), line });
    let lines = [line("a.c", 7), None, line("/usr/b é.h", 90_000), line("a.c", 3), None];
    Image { lines: (image.entry.max(4)..).step_by(4).zip(lines).collect(), ..image }
}

#[test]
fn objects_and_executables_read_back() {
    let image = with_lines(linked(object(SAMPLE)));
    assert_eq!(linked(stored(&object(SAMPLE))).segments, image.segments);
    assert_eq!(elf::read(&elf::write_executable(&image).unwrap()), Ok(File::Executable(image)));
}

#[test]
fn an_object_may_have_more_sections_than_sixteen_bits_count() {
    let mut object = Object::new(Machine::Nyuzi);
    for index in 0..66_000 {
        let section = object.add_section(Section::zeroed(".bss", 1, index));
        let definition = Definition::InSection { section, offset: 0, size: index };
        object.add_symbol(Symbol { definition, ..Symbol::undefined(format!("v{index}")) });
    }
    assert!(stored(&object) == object);
}

#[test]
fn an_archive_keeps_members_of_one_name() {
    let [first, second] = ["nop", "ret"].map(|text| elf::write_object(&object(text)).unwrap());
    let expected = vec![("a.o".into(), object("nop")), ("a.o".into(), object("ret"))];
    assert_eq!(
        elf::read(&archive(&[("a.o/", &first), ("a.o/", &second)])),
        Ok(File::Archive(expected))
    );
    let error = elf::read(&archive(&[("b.txt/", b"text")])).unwrap_err().to_string();
    assert!(error.starts_with("member `b.txt`: damaged"), "{error}");
}

#[test]
fn damaged_files_never_panic() {
    let relocatable = elf::write_object(&object(SAMPLE)).unwrap();
    let executable = elf::write_executable(&with_lines(linked(object(SAMPLE)))).unwrap();
    let mut random = SmallRng::seed_from_u64(1);
    for original in
        [archive(&[("//", b"a long name.o/\n"), ("/0", &relocatable)]), relocatable, executable]
    {
        assert!(
            elf::read(&original).is_ok() && elf::read(&original[..original.len() - 9]).is_err()
        );
        for _ in 0..10_000 {
            let mut bytes = original.clone();
            for _ in 0..random.random_range(1..4) {
                // The tables lie at the two ends of a file.
                let at = (2 * bytes.len() + random.random_range(0..1700) - 1500) % bytes.len();
                bytes[at] = [0, 0xff, random.random()][random.random_range(0..3)];
            }
            match elf::read(&bytes) {
                Ok(File::Object(object)) => {
                    disassemble_object(&object);
                    _ = link::link(&[Input::new("a.o", object)], &Options::default());
                }
                Ok(File::Executable(image)) => _ = disassemble_image(&image),
                _ => {}
            }
        }
    }
}

fn assert_reassembles(image: &Image) {
    let mut options = Options::default();
    options.image_base = image.segments[0].address;
    let again = link_with(&[&disassemble_image(image)], &options).unwrap();
    assert!(memory(&again) == memory(image) && again.entry == image.entry);
}

#[test]
fn listings_reassemble() {
    let image = linked(object(SAMPLE));
    assert_reassembles(&image);
    for original in [object(SAMPLE), stored(&object(SAMPLE))] {
        assert_eq!(linked(object(&disassemble_object(&original))).segments, image.segments);
    }
    let bytes = SmallRng::seed_from_u64(1).random_iter().take(40_003).collect();
    let noise = Segment { address: 64, bytes, zeroed_size: 9, executable: true, writable: true };
    assert_reassembles(&Image { entry: 64, segments: vec![noise], ..Image::default() });
}

#[test]
fn upstreams_executables_convert_and_reassemble() {
    for path in measured("tests/programs", "elf") {
        let File::Executable(image) = elf::read(&std::fs::read(path).unwrap()).unwrap() else {
            panic!()
        };
        assert_reassembles(&image);
        let converted = memory(&hex::read(&hex::write(&image, 0).unwrap()).unwrap());
        assert_eq!(words(&converted[..4]), [0xf600_0000 + image.entry / 4]);
        assert!(converted[4..].starts_with(&memory(&image)[4..]));
    }
}

#[test]
#[ignore = "needs gcc for x86-64 Linux"]
fn an_x86_object_links_into_a_position_independent_executable() {
    let mut object = Object::new(Machine::X86_64);
    let mut define = |name: &str, binding, section| {
        let definition =
            Definition::InSection { section: object.add_section(section), offset: 0, size: 0 };
        object.add_symbol(Symbol { binding, definition, ..Symbol::undefined(name) })
    };
    // mov rdi, [rip + pointer]; jmp puts
    let code = vec![0x48, 0x8b, 0x3d, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0];
    define("main", Binding::Global, Section::new(".text", SectionKind::Text, 16, code));
    let constant = |bytes: &[u8]| Section::new(".rodata", SectionKind::ReadOnly, 8, bytes.into());
    let pointer = define("pointer", Binding::Local, constant(&[0; 8]));
    let text = define(".Ltext", Binding::Local, constant(b"hello\0"));
    let puts = object.add_symbol(Symbol::undefined("puts"));
    for (section, offset, kind, symbol, addend) in [
        (0, 3, RelocationKind::X86Pc32, pointer, -4),
        (0, 8, RelocationKind::X86Plt32, puts, -4),
        (1, 0, RelocationKind::X86Absolute64, text, 0),
    ] {
        object.sections[section].relocations.push(Relocation { offset, kind, symbol, addend });
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.o"), elf::write_object(&object).unwrap()).unwrap();
    let arguments = ["-pie", "-Wl,--fatal-warnings,-z,text", "a.o"];
    let status = Command::new("gcc").args(arguments).current_dir(&folder).status().unwrap();
    assert!(status.success());
    assert_eq!(Command::new(folder.path().join("a.out")).output().unwrap().stdout, b"hello\n");
}
