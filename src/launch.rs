//! `trilane launch`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use npyz::{DType, Endianness, NpyHeader, TypeChar, WriterBuilder};
use trilane_runtime::launch::{Argument, Launch};
use trilane_sim::nyuzi::Mode;

use crate::failure::Failure;
use crate::output::Destination;
use crate::{Registry, options, run, simulate};

/// The most bytes in an array of zeros.
const MAX_BYTES: u64 = 1 << 31;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    /// The kernel, if there are several
    #[arg(long, value_name = "NAME", help_heading = "Launch")]
    kernel: Option<String>,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = sizes, help_heading = "Launch")]
    grid: [u32; 3],
    /// Threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes, help_heading = "Launch")]
    block: [u32; 3],
    /// Dynamic shared memory for each block
    #[arg(long, value_name = "BYTES", default_value_t = 0, help_heading = "Launch")]
    shared: u32,
    /// One for each of the kernel's parameters: a number; IN.npy; zeros, such as float32[64,3]; either
    /// of those with :OUT.npy to save the array afterwards; or local[BYTES] for a __local pointer
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    engines: run::Engines,
    /// Simulate Nyuzi without counting cycles
    #[arg(long)]
    fast: bool,
    #[command(flatten)]
    machine: simulate::machine::Description,
}

fn numbers<T: std::str::FromStr>(list: &str) -> Option<Vec<T>> {
    list.split(',').map(|number| number.trim().parse().ok()).collect()
}

fn sizes(text: &str) -> Result<[u32; 3], &'static str> {
    let given = numbers::<u32>(text).filter(|it| it.len() <= 3 && !it.contains(&0));
    let given = given.ok_or("expected up to three positive sizes, such as 16,16")?;
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

/// A `.npy` file full of zeros, if `element` is one of NumPy's names.
fn zeros(element: &str, shape: &[u64]) -> Option<Vec<u8>> {
    fn write<T: npyz::AutoSerialize + Default + Clone>(shape: &[u64]) -> Option<Vec<u8>> {
        let count = shape.iter().try_fold(1_u64, |count, &size| count.checked_mul(size));
        let count = count.filter(|&it| it <= MAX_BYTES / size_of::<T>() as u64)?;
        let mut file = Vec::new();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(shape)
            .writer(&mut file)
            .begin_nd()
            .ok()?;
        writer.extend(std::iter::repeat_n(T::default(), count as usize)).ok()?;
        writer.finish().ok()?;
        Some(file)
    }
    match element {
        "int8" => write::<i8>(shape),
        "uint8" => write::<u8>(shape),
        "int16" => write::<i16>(shape),
        "uint16" => write::<u16>(shape),
        "int32" => write::<i32>(shape),
        "uint32" => write::<u32>(shape),
        "int64" => write::<i64>(shape),
        "uint64" => write::<u64>(shape),
        "float32" => write::<f32>(shape),
        "float64" => write::<f64>(shape),
        _ => None,
    }
}

/// Cuts a `.npy` file after its header, and gives the elements.
fn split_off_elements(file: &mut Vec<u8>) -> Result<Vec<u8>, String> {
    let mut rest = &file[..];
    let header = NpyHeader::from_reader(&mut rest)
        .map_err(|cause| format!("this is not a .npy file: {cause}"))?;
    let dtype = header.dtype();
    if let DType::Plain(element) = &dtype {
        let is_number = matches!(
            element.type_char(),
            TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float | TypeChar::Complex
        );
        if !is_number || element.endianness() == Endianness::Big {
            return Err(format!("the elements are `{element}`, and must be little-endian numbers"));
        }
    }
    let bytes = dtype.num_bytes().map(|size| size as u64);
    let bytes =
        bytes.and_then(|size| header.shape().iter().try_fold(size, |all, &it| all.checked_mul(it)));
    if bytes != Some(rest.len() as u64) {
        return Err(format!(
            "its {} bytes of data do not match its shape, {:?}",
            rest.len(),
            header.shape()
        ));
    }
    Ok(file.split_off(file.len() - rest.len()))
}

/// An array's header, and where the array goes after the launch.
type Saving = (Vec<u8>, Destination);

fn parse(text: &str, inputs: &[PathBuf]) -> Result<(Argument, Option<Saving>), Failure> {
    let hexadecimal =
        text.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
    let integer = hexadecimal.or(text.parse().ok()).map(Argument::Integer);
    if let Some(number) = integer.or(text.parse().ok().map(Argument::Float)) {
        return Ok((number, None));
    }
    let wrong = |cause: &str| Failure::Usage(format!("{text}: {cause}"));
    let cut = [".npy:", "]:"].iter().find_map(|end| Some(text.find(end)? + end.len() - 1));
    let (source, output) = cut.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
    let mut file = match source.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some(("local", bytes)) => {
            let bytes = bytes.parse().ok().filter(|_| output.is_none());
            return Ok((
                Argument::Local(bytes.ok_or_else(|| wrong("expected local[BYTES]"))?),
                None,
            ));
        }
        Some((element, shape)) => {
            numbers(shape).and_then(|shape| zeros(element, &shape)).ok_or_else(|| {
                wrong("expected a NumPy type and a shape, such as float32[64,3], of at most 2 GiB")
            })?
        }
        None => std::fs::read(source).map_err(|cause| Failure::File(source.into(), cause))?,
    };
    let elements = split_off_elements(&mut file)
        .map_err(|cause| Failure::Usage(format!("{source}: {cause}")))?;
    let destination = output.map(|path| Destination::new(Path::new(path), inputs)).transpose()?;
    Ok((Argument::Array(elements), destination.map(|it| (file, it))))
}

pub fn launch(arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Failure> {
    let (build, mut options) = (arguments.build.options(allocators)?, arguments.engines.options()?);
    options.machine = arguments.machine.config()?;
    options.mode = if arguments.fast { Mode::Fast } else { Mode::Timed };
    let stats = arguments.build.stats()?;
    let parsed = arguments.arguments.iter().map(|text| parse(text, &arguments.build.files));
    let (values, savings): (Vec<_>, Vec<_>) = parsed.collect::<Result<_, _>>()?;
    let mut launch = Launch::new(arguments.grid, arguments.block, values);
    (launch.kernel, launch.shared_bytes) = (arguments.kernel, arguments.shared);
    let outcome = arguments.build.program()?.launch(
        &mut launch,
        &build,
        &options,
        &mut crate::output::Stdout,
    )?;
    for (value, saving) in launch.arguments.iter().zip(savings) {
        if let (Ok(0), Argument::Array(elements), Some((header, destination))) =
            (&outcome.status, value, saving)
        {
            destination.write(&[&header[..], elements].concat())?;
        }
    }
    run::report(outcome, arguments.build.target, stats)
}
