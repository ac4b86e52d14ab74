//! The native half of the R package. It keeps nothing between calls, so a result is plain R data.

mod table;
mod tasks;
mod value;

use savvy::{ListSexp, Sexp, savvy};
use serde_json::{Value, json};
use value::Output;
use wald::{Cause, Dialect, Error, Monitor, Request, Scope};

/// A request with the language in which `@name` is one of these saved texts, or else a file.
fn request_of(fields: Value, saved: Value, monitor: &Monitor) -> wald::Result<Request> {
    let mut request: Request = serde_json::from_value(fields).map_err(|error| Error::new(error.to_string()))?;
    let options = request.options_mut();
    options.scope = Scope::with_files().with_texts(serde_json::from_value(saved).unwrap_or_default());
    options.monitor = monitor.clone();
    Ok(request)
}

/// Stops the work if the user has interrupted R.
fn listen(monitor: &Monitor) {
    unsafe extern "C" {
        /// In init.c. It must be called on R's own thread, as it is here.
        safe fn wald_interrupted() -> i32;
    }
    if wald_interrupted() != 0 {
        monitor.stop();
    }
}

/// Does a task, which is a list with its `name` and what it needs. A refusal comes back as a list with its `refusal`.
#[savvy]
fn perform(task: Sexp, request: Sexp, saved: Sexp, table: ListSexp) -> savvy::Result<Sexp> {
    let [task, request, saved] = [task, request, saved].map(value::from_r);
    let (held, monitor) = (table::Held::new(&table)?, Monitor::default());
    let (columns, name) = (held.columns(), task["name"].as_str().unwrap_or_default());
    let work = || match name {
        "parse" => tasks::parse(&task),
        "options" => Ok(tasks::options()),
        _ => tasks::perform(name, &task, &request_of(request, saved, &monitor)?, &columns),
    };
    // Planning takes less time than waking a worker.
    let outcome = if name == "needs" { work() } else { wald::supervise(work, || listen(&monitor)) };
    let refusal = |error: Error| {
        let interrupted = monitor.is_stopped() || error.cause == Cause::Interrupted;
        Output::Json(json!({"refusal": Dialect::R.spell(&error.to_string()), "interrupted": interrupted}))
    };
    outcome.and_then(|output| monitor.check().map(|()| output)).unwrap_or_else(refusal).into_r()
}
