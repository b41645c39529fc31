//! What is taken out of the machine's memory: dumps and pictures.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use trilane_isa::parse_address;
use trilane_runtime::Error;
use trilane_sim::nyuzi::Machine;

use crate::Destination;

const LONGEST_SIDE: u32 = 1 << 14;

#[derive(Clone, PartialEq)]
pub(crate) struct DumpRequest {
    pub(crate) path: PathBuf,
    start: String,
    length: u32,
}

impl FromStr for DumpRequest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.rsplitn(3, ',').collect::<Vec<_>>()[..] {
            [length, start, path] => {
                Ok(Self { path: path.into(), start: start.into(), length: parse_address(length)? })
            }
            _ => Err("the form is FILE,START,LENGTH".into()),
        }
    }
}

/// A range that lies in RAM, and where it goes.
pub(crate) struct Dump(Destination, u32, u32);

impl Dump {
    pub(crate) fn new(request: &DumpRequest, machine: &Machine) -> Result<Self, Error> {
        let (start, length) =
            (machine.image().address_of(&request.start).map_err(Error::Request)?, request.length);
        let size = machine.memory().size();
        if start.checked_add(length).is_none_or(|end| end > size) {
            let cause =
                format!("cannot dump {length} bytes from {start:#x}: memory ends at {size:#x}");
            return Err(Error::Request(cause));
        }
        Ok(Self(Destination::new(&request.path)?, start, length))
    }

    pub(crate) fn write(&self, machine: &Machine) -> Result<(), Error> {
        self.0.write(&machine.memory().read(self.1, self.2).unwrap_or_default())
    }
}

/// The width and height of the display.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Display(u32, u32);

impl Default for Display {
    fn default() -> Self {
        Self(640, 480)
    }
}

impl FromStr for Display {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
        let sides = text
            .split_once('x')
            .and_then(|(width, height)| Some(Self(side(width)?, side(height)?)));
        sides.ok_or_else(|| format!("the form is WIDTHxHEIGHT, each from 1 to {LONGEST_SIDE}"))
    }
}

impl Display {
    /// Saves what the display shows now.
    pub(crate) fn save(self, machine: &Machine, destination: &Destination) -> Result<(), Error> {
        let Self(width, height) = self;
        let pixels = machine.frame(width, height).ok_or_else(|| {
            Error::Request(format!(
                "there is no picture: the program has not written the address of a {width}x{height} \
                 framebuffer in RAM to 0xffff0188"
            ))
        })?;
        destination.write(&self.encode(&pixels)?)
    }

    /// Has `machine` save each frame that differs from the one before, named by its number.
    pub(crate) fn record(self, machine: &mut Machine, folder: &Path) -> Result<(), Error> {
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let (folder, mut number, mut previous) = (folder.to_owned(), 0, Vec::new());
        machine.on_frame(self.0, self.1, move |pixels| {
            number += 1;
            if pixels != previous {
                let bytes = self.encode(&pixels)?;
                let file = Destination::new(&folder.join(format!("frame-{number:05}.png")));
                file.and_then(|file| file.write(&bytes))
                    .map_err(|it| io::Error::other(it.to_string()))?;
                previous = pixels;
            }
            Ok(())
        });
        Ok(())
    }

    /// A display ignores alpha, and many programs leave it 0.
    fn encode(self, pixels: &[u8]) -> io::Result<Vec<u8>> {
        let colours: Vec<u8> = pixels.chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.0, self.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&colours)?;
        Ok(bytes)
    }
}
