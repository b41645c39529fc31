//! Places a module's variables, and has its functions decoded.

use super::decode::Decoder;
use super::operation::{CODE_WINDOW, SHARED_WINDOW};
use super::program::{Program, Routine, SHARED_LIMIT, Service, at};
use super::scope::{Binding, Scopes};
use super::{LoadError, Memory};
use trilane_isa::ptx::{
    Extent, Function, Initial, Item, Linkage, Module, Space, Statement, Variable,
};

impl Program {
    pub(super) fn load(module: &Module, memory: &mut Memory) -> Result<Program, LoadError> {
        let mut program = Program::default();
        program.constant(0);
        let mut scopes = Scopes::default();
        let mut definitions = Vec::new();
        for function in module.functions() {
            if function.body.is_some() {
                definitions.push(function);
                program.add_routine(function, None, &mut scopes)?;
            }
        }
        for function in module.functions() {
            if let (None, Some(service)) =
                (scopes.find(&function.name), Service::named(&function.name))
            {
                program.add_routine(function, Some(service), &mut scopes)?;
            }
        }
        let inner = program.place_variables(module, memory, &mut scopes)?;
        for (index, (function, inner)) in definitions.into_iter().zip(inner).enumerate() {
            Decoder::decode(&mut program, &mut scopes, index, function, inner)?;
        }
        Ok(program)
    }

    fn add_routine<'a>(
        &mut self,
        function: &'a Function,
        service: Option<Service>,
        scopes: &mut Scopes<'a>,
    ) -> Result<(), LoadError> {
        let address = CODE_WINDOW + 16 * self.routines.len() as u64;
        scopes
            .declare(&function.name, Binding::Function(address))
            .map_err(at(function.position))?;
        let bounds = function.directives.iter().find(|it| it.0 == "maxntid" || it.0 == "reqntid");
        let most_threads =
            bounds.map(|it| it.1.iter().fold(1, |all: u64, &size| all.saturating_mul(size)));
        let (name, is_kernel) = (function.name.clone(), function.is_kernel);
        self.routines.push(Routine {
            name,
            is_kernel,
            most_threads,
            service,
            ..Routine::default()
        });
        Ok(())
    }

    /// Places all variables that are not in a frame. Returns, for each function with a body, the
    /// addresses of those that it declares.
    fn place_variables<'a>(
        &mut self,
        module: &'a Module,
        memory: &mut Memory,
        scopes: &mut Scopes<'a>,
    ) -> Result<Vec<Vec<u64>>, LoadError> {
        let mut placed = Vec::new();
        let mut inner = Vec::new();
        for item in &module.items {
            match item {
                Item::Variable(variable) if variable.linkage != Some(Linkage::Extern) => {
                    let address = self.place(variable, memory)?;
                    let binding = Binding::Static(variable.space, address);
                    scopes.declare(&variable.name, binding).map_err(at(variable.position))?;
                    if variable.space != Space::Shared {
                        self.variables.insert(variable.name.clone(), address);
                    }
                    placed.push((variable, address));
                }
                Item::Function(Function { body: Some(body), .. }) => {
                    let first = placed.len();
                    for statement in body {
                        if let Statement::Variable(variable) = statement
                            && !matches!(variable.space, Space::Local | Space::Param)
                        {
                            placed.push((variable, self.place(variable, memory)?));
                        }
                    }
                    inner.push(placed[first..].iter().map(|(_, address)| *address).collect());
                }
                _ => {}
            }
        }
        let dynamic = || {
            module.variables().filter(|variable| {
                (variable.space, variable.extent, variable.linkage)
                    == (Space::Shared, Extent::Open, Some(Linkage::Extern))
            })
        };
        let alignment = dynamic().map(|variable| u64::from(variable.alignment)).max();
        self.shared_bytes =
            self.shared_bytes.next_multiple_of(alignment.unwrap_or(1).min(SHARED_LIMIT));
        for variable in dynamic() {
            let binding = Binding::Static(Space::Shared, self.shared_bytes);
            scopes.declare(&variable.name, binding).map_err(at(variable.position))?;
        }
        for (variable, address) in placed {
            initialize(variable, address, memory, scopes).map_err(at(variable.position))?;
        }
        Ok(inner)
    }

    fn place(&mut self, variable: &Variable, memory: &mut Memory) -> Result<u64, LoadError> {
        let (bytes, alignment) = (variable.bytes(), u64::from(variable.alignment));
        let address = match variable.space {
            Space::Global | Space::Const => {
                memory.allocate_within(bytes, alignment, bytes.clamp(1 << 12, 1 << 20))
            }
            Space::Shared => {
                let start = self.shared_bytes.next_multiple_of(alignment);
                self.shared_bytes = start.saturating_add(bytes);
                (self.shared_bytes <= SHARED_LIMIT).then_some(start)
            }
            _ => None,
        };
        let Variable { space, name, position, .. } = variable;
        address.ok_or_else(|| at(*position)(format!("there is no room in {space} for `{name}`")))
    }
}

fn initialize(
    variable: &Variable,
    address: u64,
    memory: &mut Memory,
    scopes: &Scopes,
) -> Result<(), String> {
    if variable.space == Space::Shared {
        return match variable.initializer[..] {
            [] => Ok(()),
            _ => Err("shared variables have no initial values".to_owned()),
        };
    }
    let bytes = variable.element.bytes() as usize;
    for (index, initial) in variable.initializer.iter().enumerate() {
        let value = match initial {
            Initial::Bits(bits) => *bits,
            Initial::Address { symbol, generic, offset, byte } => {
                let target = match scopes.find(symbol) {
                    Some(Binding::Static(Space::Shared, at)) if *generic => SHARED_WINDOW + at,
                    Some(Binding::Static(_, at) | Binding::Function(at)) => at,
                    _ => return Err(format!("`{symbol}` is not defined")),
                };
                target.wrapping_add_signed(*offset) >> (8 * (byte.unwrap_or(0) % 8))
            }
            _ => return Err("this kind of initial value is not supported".to_owned()),
        };
        let element = address + (index * bytes) as u64;
        memory.store(element, bytes, value).map_err(|cause| cause.to_string())?;
    }
    memory.keep_as_variable(address, variable.space == Space::Global);
    Ok(())
}
