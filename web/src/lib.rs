//! The playground's engine: trilane as a WebAssembly module that answers one request at a time.
//!
//! Requests and replies are JSON, and `app/protocol.d.ts` describes them from the other side.

mod build;
mod host;
mod run;
mod stepper;

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value, json};
use trilane_isa::nyuzi::config::Config;
use trilane_runtime::{Error, Registry};

use crate::build::{Build, Project};
use crate::run::Running;
use crate::stepper::{Move, Stepper};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    /// What the controls may offer.
    Choices,
    /// Compiles a program, which the requests below are then about.
    Build(Box<Project>),
    /// Sends its explain page, with a run of at most so many cycles.
    Explain { cycles: Option<u64> },
    /// Runs it for so many more cycles.
    Run { cycles: u64, restarts: bool, display: (u32, u32) },
    /// Moves through it, and shows a thread and some memory.
    Step { motion: Move, thread: usize, address: Option<u32>, display: (u32, u32) },
}

#[derive(Default)]
struct Session {
    build: Option<Build>,
    running: Option<Running>,
    stepper: Option<Stepper>,
}

impl Session {
    fn answer(&mut self, request: Request) -> Result<Value, Error> {
        let unbuilt = || Error::Request("no program has been built".to_owned());
        match request {
            Request::Choices => Ok(json!({
                "allocators": Vec::from_iter(Registry::default().names()),
                "machines": Vec::from_iter(Config::named().map(|it| it.0)),
                "headers": host::headers(),
            })),
            Request::Build(project) => {
                *self = Session::default();
                Ok(self.build.insert(Build::new(&project)?).summary())
            }
            Request::Explain { cycles } => {
                host::ask(
                    "page",
                    self.build.as_mut().ok_or_else(unbuilt)?.page(cycles)?.as_bytes(),
                );
                Ok(json!({}))
            }
            Request::Run { cycles, restarts, display } => {
                let running = match self.running.take().filter(|_| !restarts) {
                    Some(running) => running,
                    None => Running::new(self.build.as_ref().ok_or_else(unbuilt)?)?,
                };
                self.running.insert(running).advance(cycles, display)
            }
            Request::Step { motion, thread, address, display } => {
                let build = self.build.as_ref().ok_or_else(unbuilt)?;
                let stepper = self.stepper.take().map_or_else(|| Stepper::new(build), Ok)?;
                let stepper = self.stepper.insert(stepper);
                stepper.go(build, motion, thread)?;
                Ok(stepper.show(address, display))
            }
        }
    }
}

/// Takes a request from the host, and hands it the reply.
#[allow(unsafe_code, reason = "the host calls it by name")]
// SAFETY: Nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn trilane_serve() {
    thread_local!(static SESSION: RefCell<Session> = {
        host::connect();
        RefCell::default()
    });
    let request = serde_json::from_slice(&host::ask("request", &[]));
    let reply = request.map_err(|it| it.to_string()).and_then(|request| {
        SESSION.with_borrow_mut(|it| it.answer(request)).map_err(|it| it.to_string())
    });
    let reply = reply.unwrap_or_else(|error| json!({ "error": error }));
    host::ask("reply", reply.to_string().as_bytes());
}
