//! A kernel's arguments as text: numbers, and arrays in NumPy's `.npy` files.

use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use trilane_ir::{Scalar, Type};
use trilane_runtime::{Argument, Error, Launch};

use crate::Destination;

/// Where the arrays among a launch's arguments go afterwards.
pub struct Arrays(Vec<Option<Saving>>);

impl Arrays {
    /// Reads the arguments as `trilane launch` takes them, and gives them to `launch`.
    pub fn read(texts: &[String], launch: &mut Launch) -> Result<Arrays, Error> {
        let savings;
        (launch.arguments, launch.elements, savings) =
            texts.iter().map(|text| parse(text)).collect::<Result<_, _>>()?;
        Ok(Arrays(savings))
    }

    /// Saves those of `values` that are to be saved.
    pub fn save(self, values: &[Argument]) -> Result<(), Error> {
        for (value, saving) in values.iter().zip(self.0) {
            if let (Argument::Array(elements), Some((header, destination))) = (value, saving) {
                destination.write(&[&header[..], elements].concat())?;
            }
        }
        Ok(())
    }
}

/// The most bytes in an array of zeros.
const MAX_BYTES: u64 = 1 << 31;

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

/// Cuts a `.npy` file after its header, and gives the elements, and their type unless they are structs.
fn split_off_elements(file: &mut Vec<u8>) -> Result<(Vec<u8>, Option<Type>), String> {
    let mut rest = &file[..];
    let header = NpyHeader::from_reader(&mut rest)
        .map_err(|cause| format!("this is not a .npy file: {cause}"))?;
    if header.order() == Order::Fortran
        && header.shape().iter().filter(|&&size| size > 1).count() > 1
    {
        return Err("it is in Fortran order; save it after numpy.ascontiguousarray".to_owned());
    }
    let (dtype, mut ty) = (header.dtype(), None);
    if let DType::Plain(element) = &dtype {
        let is_number = matches!(
            element.type_char(),
            TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float | TypeChar::Complex
        );
        if !is_number || element.endianness() == Endianness::Big {
            return Err(format!("the elements are `{element}`, and must be little-endian numbers"));
        }
        ty = Some(match (element.type_char(), element.size_field()) {
            (TypeChar::Float, 2) => Type::Scalar(Scalar::Half),
            (TypeChar::Float, 4) | (TypeChar::Complex, 8) => Type::F32,
            (TypeChar::Float, 8) | (TypeChar::Complex, 16) => Type::F64,
            (_, bytes) => Type::int(8 * bytes as u32),
        });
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
    Ok((file.split_off(file.len() - rest.len()), ty))
}

/// An array's header, and where the array goes after the launch.
type Saving = (Vec<u8>, Destination);

fn parse(text: &str) -> Result<(Argument, Option<Type>, Option<Saving>), Error> {
    let hexadecimal =
        text.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
    let integer = hexadecimal.or(text.parse().ok()).map(Argument::Integer);
    if let Some(number) = integer.or(text.parse().ok().map(Argument::Float)) {
        return Ok((number, None, None));
    }
    let wrong = |cause: &str| Error::Request(format!("{text}: {cause}"));
    let cut = [".npy:", "]:"].iter().find_map(|end| Some(text.find(end)? + end.len() - 1));
    let (source, output) = cut.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
    let mut file = match source.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some(("local", bytes)) => {
            let bytes = bytes.parse().ok().filter(|_| output.is_none());
            return Ok((
                Argument::Local(bytes.ok_or_else(|| wrong("expected local[BYTES]"))?),
                None,
                None,
            ));
        }
        Some((element, shape)) => shape
            .split(',')
            .map(|size| size.trim().parse().ok())
            .collect::<Option<Vec<_>>>()
            .and_then(|shape| zeros(element, &shape))
            .ok_or_else(|| {
                wrong("expected a NumPy type and a shape, such as float32[64,3], of at most 2 GiB")
            })?,
        None => trilane_runtime::files::read(source).map_err(Error::at(&source))?,
    };
    let (elements, ty) = split_off_elements(&mut file)
        .map_err(|cause| Error::Request(format!("{source}: {cause}")))?;
    let is_source = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|it| Path::new(source).canonicalize().is_ok_and(|own| own == it))
    };
    let destination =
        output.map(Path::new).map(|path| Destination::claim(path, is_source(path))).transpose()?;
    Ok((Argument::Array(elements), ty, destination.map(|it| (file, it))))
}
