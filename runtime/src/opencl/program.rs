//! Programs. A program's binary holds its source and clang's IR, and serves every device.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::builds::{self, Part, Signature};
use super::constants::*;
use super::context::Context;
use super::objects::{Handle, Object, State};
use super::platform::Device;
use super::pointers::{Answer, In, Out};
use super::{Result, Status, create, require, status};
use crate::clang::Clang;
use crate::device::{Code, DeviceCode};
use crate::{Abi, Target};

/// A binary is good only for the trilane that made it, as a driver's is.
const MAGIC: &[u8] = concat!("trilane ", env!("CARGO_PKG_VERSION"), " OpenCL program\n").as_bytes();

type Callback = Option<extern "C" fn(Handle, usize)>;

#[derive(Default)]
pub(super) struct Program {
    pub context: Handle,
    pub devices: Vec<Handle>,
    source: Option<String>,
    parts: Vec<Part>,
    binary_type: u32,
    /// None until a build has been tried.
    has_succeeded: Option<bool>,
    options: String,
    log: String,
    /// None unless it is an executable that has been built.
    pub signatures: Option<Vec<Signature>>,
    /// By device, and by whether it takes global offsets.
    loaded: FxHashMap<(Handle, bool), Arc<Code>>,
    /// How many kernel objects it has.
    pub kernels: u32,
}

impl Object for Program {
    const INVALID: Status = CL_INVALID_PROGRAM;
}

impl Program {
    fn binary(&self) -> Vec<u8> {
        let encoded = postcard::to_allocvec(&(self.binary_type, &self.parts))
            .ok()
            .filter(|_| !self.parts.is_empty());
        encoded.map(|it| [MAGIC, &it].concat()).unwrap_or_default()
    }
}

impl State {
    fn clang(&mut self) -> std::result::Result<&mut Clang, String> {
        let clang = self.clang.take().map_or_else(
            || Clang::new(self.clang_program.as_deref(), &[], Target::Nyuzi, Abi::Lp64),
            Ok,
        )?;
        Ok(self.clang.insert(clang))
    }

    fn load(&mut self, device: Handle, code: DeviceCode) -> std::result::Result<Arc<Code>, String> {
        let port = &self.get::<Device>(device).or(Err("there is no such device"))?.port;
        port.call(|device| device.load(code))
            .map(Arc::new)
            .map_err(|error| format!("error: {error}\n"))
    }

    /// An executable's code on a device, which is loaded when it is first needed.
    pub fn code(
        &mut self,
        handle: Handle,
        device: Handle,
        has_offsets: bool,
    ) -> std::result::Result<Arc<Code>, String> {
        let program = self.get::<Program>(handle).or(Err("there is no such program"))?;
        if let Some(code) = program.loaded.get(&(device, has_offsets)) {
            return Ok(code.clone());
        }
        let mut parts = program.parts.clone();
        for part in parts.iter_mut().filter(|_| has_offsets) {
            *part = part.with_offsets(self.clang()?)?;
        }
        let (code, signatures) =
            builds::link(&parts).map_err(|error| format!("error: {error}\n"))?;
        let code = self.load(device, code)?;
        if let Ok(program) = self.get::<Program>(handle) {
            program.signatures = Some(signatures);
            program.loaded.insert((device, has_offsets), code.clone());
        }
        Ok(code)
    }

    /// Some of the devices in `all`; with none given, every one.
    fn chosen(all: &[Handle], count: u32, given: In<Handle>) -> Result<Vec<Handle>> {
        let given = given.list(count).ok_or(CL_INVALID_VALUE)?;
        require(given.iter().all(|it| all.contains(it)), CL_INVALID_DEVICE)?;
        Ok(if given.is_empty() { all.to_vec() } else { given })
    }

    /// Makes a program one of this `binary_type`, from its source if there is a `part` for that.
    /// Gives whether that worked; its log says why not.
    fn make(
        &mut self,
        handle: Handle,
        part: Option<Part>,
        binary_type: u32,
        devices: &[Handle],
        options: String,
    ) -> Result<bool> {
        let compiled = part.map(|it| it.compile(self.clang()?)).transpose();
        let warnings =
            self.clang.as_mut().map(|it| std::mem::take(&mut it.warnings)).unwrap_or_default();
        let program = self.get::<Program>(handle)?;
        (program.signatures, program.loaded, program.options) =
            (None, FxHashMap::default(), options);
        let mut outcome =
            compiled.map(|part| part.into_iter().for_each(|it| program.parts = vec![it]));
        for &device in devices.iter().filter(|_| binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
            outcome = outcome.and_then(|()| self.code(handle, device, false).map(drop));
        }
        let (program, is_good) = (self.get::<Program>(handle)?, outcome.is_ok());
        (program.has_succeeded, program.log) =
            (Some(is_good), warnings + &outcome.err().unwrap_or_default());
        program.binary_type = if is_good { binary_type } else { CL_PROGRAM_BINARY_TYPE_NONE };
        program.signatures.take_if(|_| !is_good);
        Ok(is_good)
    }

    fn call_when_built(&mut self, program: Handle, callback: Callback, datum: usize) {
        self.due.extend(callback.map(|it| Box::new(move || it(program, datum)) as _));
    }
}

pub(super) extern "C" fn with_source(
    context: Handle,
    count: u32,
    texts: In<In<u8>>,
    lengths: In<usize>,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        let devices = state.get::<Context>(context)?.devices.clone();
        let lengths = lengths.take(count as usize).into_iter().chain(std::iter::repeat(0));
        let texts = texts.list(count).filter(|it| !it.is_empty()).ok_or(CL_INVALID_VALUE)?;
        let source = texts
            .into_iter()
            .zip(lengths)
            .map(|(text, length)| text.text(length))
            .collect::<Option<String>>();
        Ok(state.add(
            Program {
                context,
                devices,
                source: Some(source.ok_or(CL_INVALID_VALUE)?),
                ..Program::default()
            },
            vec![context],
        ))
    })
}

pub(super) extern "C" fn with_binary(
    context: Handle,
    count: u32,
    devices: In<Handle>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<Status>,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        let devices = State::chosen(&state.get::<Context>(context)?.devices, count, devices)?;
        require(count > 0 && !lengths.is_null() && !binaries.is_null(), CL_INVALID_VALUE)?;
        let read = |(binary, length): (In<u8>, usize)| {
            require(length > 0 && !binary.is_null(), CL_INVALID_VALUE)?;
            binary
                .take(length)
                .strip_prefix(MAGIC)
                .and_then(|it| postcard::from_bytes::<(u32, Vec<Part>)>(it).ok())
                .ok_or(CL_INVALID_BINARY)
        };
        let all = Vec::from_iter(
            binaries.take(devices.len()).into_iter().zip(lengths.take(devices.len())).map(read),
        );
        statuses.fill(&Vec::from_iter(
            all.iter().map(|it| it.as_ref().err().copied().unwrap_or(CL_SUCCESS)),
        ));
        let (binary_type, parts) = all.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
        Ok(state.add(
            Program { context, devices, parts, binary_type, ..Program::default() },
            vec![context],
        ))
    })
}

/// No device has kernels built in.
pub(super) extern "C" fn with_built_in_kernels(
    context: Handle,
    _: u32,
    _: usize,
    _: usize,
    error: Out<Status>,
) -> Handle {
    create(error, |state| state.get::<Context>(context).and(Err(CL_INVALID_VALUE)))
}

pub(super) extern "C" fn build(
    handle: Handle,
    count: u32,
    devices: In<Handle>,
    options: In<u8>,
    callback: Callback,
    datum: usize,
) -> Status {
    status(|state| {
        // Programs that have met only platforms with one device name all of the platform's.
        let is_all = devices.list(count) == state.devices_of_type(CL_DEVICE_TYPE_ALL).ok();
        let (program, options) =
            (state.get::<Program>(handle)?, options.text(0).unwrap_or_default());
        let devices = if is_all {
            program.devices.clone()
        } else {
            State::chosen(&program.devices, count, devices)?
        };
        require(callback.is_some() || datum == 0, CL_INVALID_VALUE)
            .and(require(program.kernels == 0, CL_INVALID_OPERATION))?;
        let part = Part::new(program.source.as_deref().unwrap_or_default(), &options, Vec::new())
            .ok_or(CL_INVALID_BUILD_OPTIONS)?;
        let part = program.source.is_some().then_some(part);
        let is_good =
            state.make(handle, part, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &devices, options)?;
        state.call_when_built(handle, callback, datum);
        require(is_good, CL_BUILD_PROGRAM_FAILURE)
    })
}

pub(super) extern "C" fn compile(
    handle: Handle,
    count: u32,
    devices: In<Handle>,
    options: In<u8>,
    header_count: u32,
    headers: In<Handle>,
    names: In<In<u8>>,
    callback: Callback,
    datum: usize,
) -> Status {
    status(|state| {
        let (program, options) =
            (state.get::<Program>(handle)?, options.text(0).unwrap_or_default());
        State::chosen(&program.devices, count, devices)
            .and(require(callback.is_some() || datum == 0, CL_INVALID_VALUE))?;
        let source =
            program.source.clone().filter(|_| program.kernels == 0).ok_or(CL_INVALID_OPERATION)?;
        let (headers, names) =
            headers.list(header_count).zip(names.list(header_count)).ok_or(CL_INVALID_VALUE)?;
        let header = |(header, name): (Handle, In<u8>)| {
            name.text(0).zip(state.get::<Program>(header)?.source.clone()).ok_or(CL_INVALID_VALUE)
        };
        let headers = headers.into_iter().zip(names).map(header).collect::<Result<_>>()?;
        let part = Part::new(&source, &options, headers).ok_or(CL_INVALID_COMPILER_OPTIONS)?;
        let is_good =
            state.make(handle, Some(part), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, &[], options)?;
        state.call_when_built(handle, callback, datum);
        require(is_good, CL_COMPILE_PROGRAM_FAILURE)
    })
}

pub(super) extern "C" fn link(
    context: Handle,
    count: u32,
    devices: In<Handle>,
    options: In<u8>,
    input_count: u32,
    inputs: In<Handle>,
    callback: Callback,
    datum: usize,
    error: Out<Status>,
) -> Handle {
    let mut is_good = true;
    let handle = create(error, |state| {
        let (devices, options) = (
            State::chosen(&state.get::<Context>(context)?.devices, count, devices)?,
            options.text(0).unwrap_or_default(),
        );
        let inputs = inputs
            .list(input_count)
            .filter(|it| !it.is_empty() && (callback.is_some() || datum == 0))
            .ok_or(CL_INVALID_VALUE)?;
        let (own, rest): (Vec<_>, Vec<_>) = options
            .split_whitespace()
            .partition(|it| ["-create-library", "-enable-link-options"].contains(it));
        Part::new("", &rest.join(" "), Vec::new()).ok_or(CL_INVALID_LINKER_OPTIONS)?;
        let binary_type = if own.contains(&"-create-library") {
            CL_PROGRAM_BINARY_TYPE_LIBRARY
        } else {
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        };
        let mut parts = Vec::new();
        for input in inputs {
            let input = state.get::<Program>(input)?;
            require(
                matches!(
                    input.binary_type,
                    CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY
                ),
                CL_INVALID_OPERATION,
            )?;
            parts.extend_from_slice(&input.parts);
        }
        let handle = state.add(
            Program { context, devices: devices.clone(), parts, ..Program::default() },
            vec![context],
        );
        is_good = state.make(handle, None, binary_type, &devices, options)?;
        state.call_when_built(handle, callback, datum);
        Ok(handle)
    });
    // A link that fails still gives a program, for its log.
    if !is_good {
        error.set(CL_LINK_PROGRAM_FAILURE);
    }
    handle
}

pub(super) extern "C" fn info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let (references, program) = (state.references(handle), &*state.get::<Program>(handle)?);
        let (count, signatures) = (
            program.devices.len(),
            program.signatures.as_ref().ok_or(CL_INVALID_PROGRAM_EXECUTABLE),
        );
        let answer: Answer = match name {
            CL_PROGRAM_REFERENCE_COUNT => references.into(),
            CL_PROGRAM_CONTEXT => program.context.into(),
            CL_PROGRAM_NUM_DEVICES => (count as u32).into(),
            CL_PROGRAM_DEVICES => program.devices[..].into(),
            CL_PROGRAM_SOURCE => program.source.as_deref().unwrap_or_default().into(),
            CL_PROGRAM_BINARY_SIZES => vec![program.binary().len(); count][..].into(),
            CL_PROGRAM_BINARIES => {
                require(value.is_null() || room >= count * size_of::<usize>(), CL_INVALID_VALUE)?;
                value.as_list().take(count).into_iter().for_each(|it| it.fill(&program.binary()));
                size.set(count * size_of::<usize>());
                return Ok(());
            }
            CL_PROGRAM_NUM_KERNELS => signatures?.len().into(),
            CL_PROGRAM_KERNEL_NAMES => {
                Vec::from_iter(signatures?.iter().map(|it| &*it.name)).join(";").as_str().into()
            }
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

pub(super) extern "C" fn build_info(
    handle: Handle,
    device: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let program = state.get::<Program>(handle)?;
        require(program.devices.contains(&device), CL_INVALID_DEVICE)?;
        let answer: Answer = match name {
            CL_PROGRAM_BUILD_STATUS => program
                .has_succeeded
                .map_or(CL_BUILD_NONE, |it| if it { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR })
                .into(),
            CL_PROGRAM_BUILD_OPTIONS => program.options.as_str().into(),
            CL_PROGRAM_BUILD_LOG => program.log.as_str().into(),
            CL_PROGRAM_BINARY_TYPE => program.binary_type.into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}
