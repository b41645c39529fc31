//! From OpenCL C to device code: the options of a build, and what clang tells of each kernel.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use trilane_codegen::Kernels;
use trilane_ir::Module;

use crate::clang::Clang;
use crate::clang::opencl::{GLOBAL_OFFSET, WORK_DIMENSIONS};
use crate::device::DeviceCode;
use crate::source::parse_opencl;

/// Options that allow what we never do, or ask for what we always do.
const PERMISSIONS: [&str; 12] = [
    "-cl-opt-disable",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-denorms-are-zero",
    "-cl-strict-aliasing",
    "-cl-kernel-arg-info",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-std=CL1.2",
    "-cl-no-signed-zeroes",
    "-g",
];

/// One compilation of one source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Part {
    /// With the macros of its options before it, where they cannot reach into our header.
    text: String,
    headers: Vec<(String, String)>,
    /// The flags that change the language, and the others.
    language: Vec<String>,
    flags: Vec<String>,
    ir: String,
}

/// What `clGetKernelArgInfo` tells.
#[derive(Clone)]
pub(super) struct Parameter {
    /// SPIR's number for the memory that it points to.
    pub space: u32,
    pub ty: String,
    pub qualifiers: String,
    pub name: String,
    /// The size of its value in the host's API.
    pub bytes: usize,
}

#[derive(Clone)]
pub(super) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_size: Option<[usize; 3]>,
    pub attributes: String,
    pub local_bytes: u64,
}

impl Part {
    /// Gives `None` for options that are not OpenCL's.
    pub fn new(source: &str, options: &str, headers: Vec<(String, String)>) -> Option<Part> {
        let (mut part, mut words) =
            (Part { headers, ..Part::default() }, shlex::split(options)?.into_iter());
        while let Some(word) = words.next() {
            let mut value =
                || Some(word[2..].to_owned()).filter(|it| !it.is_empty()).or_else(|| words.next());
            match word.as_str() {
                _ if word.starts_with("-D") => {
                    let definition = value()?;
                    let (name, meaning) = definition.split_once('=').unwrap_or((&definition, "1"));
                    part.text += &format!("#define {name} {meaning}\n");
                }
                _ if word.starts_with("-I") => part.flags.push(format!("-I{}", value()?)),
                "-w" | "-Werror" => part.flags.push(word),
                "-cl-fast-relaxed-math" => part.text += "#define __FAST_RELAXED_MATH__ 1\n",
                "-cl-single-precision-constant" | "-cl-std=CL1.0" | "-cl-std=CL1.1" => {
                    part.language.push(word)
                }
                other if PERMISSIONS.contains(&other) || other.starts_with("-cl-nv-") => {}
                _ => return None,
            }
        }
        part.text +=
            &format!("#line 1 \"program.cl\"\n{}\n", source.trim_start_matches('\u{feff}'));
        Some(part)
    }

    /// Gives clang's messages if it fails.
    pub fn compile(mut self, clang: &mut Clang) -> Result<Part, String> {
        self.ir = clang.build_opencl(&self.text, &self.headers, &self.language, &self.flags)?;
        Ok(self)
    }

    /// The same for launches that have a global offset.
    pub fn with_offsets(&self, clang: &mut Clang) -> Result<Part, String> {
        let mut part = self.clone();
        part.language.push("-D__TRILANE_OFFSETS".to_owned());
        part.compile(clang)
    }
}

/// The linked code of some parts, and its kernels in the same order as there.
pub(super) fn link(parts: &[Part]) -> Result<(DeviceCode, Vec<Signature>), trilane_ir::Error> {
    let modules =
        parts.iter().map(|it| parse_opencl("program.cl", &it.ir)).collect::<Result<_, _>>()?;
    let module = trilane_ir::link(modules)?;
    let signatures = Vec::from_iter(parts.iter().flat_map(|it| signatures(&it.ir, &module)));
    let kernels = Vec::from_iter(signatures.iter().filter_map(|it| module.find(&it.name)));
    let variables =
        Vec::from_iter([WORK_DIMENSIONS, GLOBAL_OFFSET].iter().filter_map(|it| module.find(it)));
    Ok((DeviceCode::new(module, &kernels, &variables), signatures))
}

/// The attribute for a node such as `<4 x i8> undef, i32 1`, whose number says whether it is signed.
fn type_hint(node: &str) -> Option<String> {
    let (lanes, rest) = node.trim_start_matches('<').split_once(" x ").unwrap_or(("", node));
    let element = rest.split([' ', '>']).next()?;
    let integers = [("i8", "char"), ("i16", "short"), ("i32", "int"), ("i64", "long")];
    Some(match integers.iter().find(|it| it.0 == element) {
        Some((_, name)) if node.ends_with('0') => format!("vec_type_hint(u{name}{lanes})"),
        Some((_, name)) => format!("vec_type_hint({name}{lanes})"),
        None => format!("vec_type_hint({element}{lanes})"),
    })
}

/// Our parser passes over the metadata with which clang describes a kernel, so it is read here.
fn signatures(ir: &str, module: &Module) -> Vec<Signature> {
    let nodes: FxHashMap<&str, &str> =
        ir.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let signature = |line: &str| {
        let node = |name: &str| {
            nodes.get(line.split_once(&format!(" !{name} "))?.1.split(' ').next()?).copied()
        };
        let numbers = |name| {
            node(name).map(|it| {
                Vec::from_iter(
                    it.split(", ").filter_map(|it| it.strip_prefix("i32 ")?.parse::<usize>().ok()),
                )
            })
        };
        let texts =
            |name| node(name).unwrap_or_default().split('"').skip(1).step_by(2).map(String::from);
        let spaces = numbers("kernel_arg_addr_space")?;
        let name = line.split_once('@')?.1.split_once('(')?.0.trim_matches('"');
        let symbol = module.find(name)?;
        let sizes =
            module.globals[symbol].body()?.signature.params.iter().map(|it| match it.by_value {
                Some((size, _)) => size as usize,
                // Three elements take the room of four.
                None => module.size_of(it.ty).next_power_of_two() as usize,
            });
        let descriptions = texts("kernel_arg_type")
            .zip(texts("kernel_arg_type_qual"))
            .zip(texts("kernel_arg_name"));
        let parameter = |((space, bytes), ((ty, qualifiers), name))| Parameter {
            space: space as u32,
            ty,
            qualifiers,
            name,
            bytes,
        };
        let attribute = |name| {
            numbers(name).map(|it| {
                format!("{name}({})", Vec::from_iter(it.iter().map(usize::to_string)).join(","))
            })
        };
        Some(Signature {
            name: name.to_owned(),
            parameters: spaces.into_iter().zip(sizes).zip(descriptions).map(parameter).collect(),
            required_size: numbers("reqd_work_group_size").and_then(|it| it.try_into().ok()),
            attributes: Vec::from_iter(
                ["reqd_work_group_size", "work_group_size_hint"]
                    .into_iter()
                    .filter_map(attribute)
                    .chain(node("vec_type_hint").and_then(type_hint)),
            )
            .join(" "),
            local_bytes: Kernels::shared_bytes(module, symbol),
        })
    };
    ir.lines().filter(|line| line.starts_with("define ")).filter_map(signature).collect()
}
