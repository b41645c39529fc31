//! Functions as JSON, and the answers of passes.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use trilane_ir::json::Question;

use crate::parse;

const LOOP: &str = "declare i32 @g(i32)
define i32 @f(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  store volatile i32 %next, ptr %p
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %half = sdiv i32 %next, 2
  ret i32 %half
}";

/// The function after `edit`, as text, or the message.
fn answer(edit: impl FnOnce(&mut Value)) -> Result<String, String> {
    let module = parse(LOOP).unwrap();
    let question = Question::new(&module, "f", module.bodies().next().unwrap().1);
    let mut json: Value = serde_json::from_str(question.text()).unwrap();
    edit(&mut json);
    let function = question.read_answer(&json.to_string()).map_err(|it| it.message().to_owned())?;
    let dump = module.dump_function("f", &function);
    Ok(Vec::from_iter(function.instructions().map(|it| &*dump.lines[it])).join("\n"))
}

fn instructions(json: &mut Value, block: usize) -> &mut Vec<Value> {
    json["blocks"][block]["instructions"].as_array_mut().unwrap()
}

#[test]
fn the_fields_are_as_documented() {
    answer(|json| {
        assert_eq!(json["params"][1], json!({"name": "%p", "type": "ptr"}));
        let body = instructions(json, 1);
        let id = &body[1]["id"];
        let add = json!({"id": id, "dest": "%next", "op": "add", "type": "i32",
            "args": ["%i", "i32 1"], "flags": ["nsw"], "effect": "none", "line": 7});
        assert_eq!(body[1], add);
        assert_eq!(body[0]["labels"], json!(["entry", "loop"]));
        assert_eq!([&body[2]["effect"], &body[2]["detail"]], ["writes", "volatile"]);
        assert_eq!([&body[3]["predicate"], &body[4]["effect"]], ["slt", "control"]);
        assert_eq!(instructions(json, 2)[0]["effect"], "traps");
    })
    .unwrap();
}

#[test]
fn a_function_that_comes_back_as_it_went_is_unchanged() {
    for text in [include_str!("features.ll"), include_str!("meaning.ll"), LOOP] {
        let (module, mut changed) = (parse(text).unwrap(), parse(text).unwrap());
        for (symbol, function) in module.bodies() {
            let question = Question::new(&module, "f", function);
            let answer = question.read_answer(question.text()).unwrap();
            for value in function.instructions() {
                let (old, new) = (&function[value], &answer[value]);
                assert_eq!(format!("{old:?}"), format!("{new:?}"));
                assert_eq!(function.value_names[value], answer.value_names[value]);
            }
            changed.globals[symbol].definition = answer.into();
        }
        trilane_ir::verify(&changed).unwrap();
    }
}

#[test]
fn a_pass_may_add_change_and_copy() {
    let text = answer(|json| {
        let mut copy = instructions(json, 1)[2].clone();
        copy["args"][1] = json!("i32 -5");
        let done = instructions(json, 2);
        (done[0]["op"], done[0]["args"][1]) = (json!("ashr"), json!("i32 1"));
        done[1]["args"][0] = json!("%c");
        let call = json!({"dest": "%c", "op": "call", "type": "i32", "args": ["ptr @g", "%half"]});
        let float = json!({"dest": "%v", "op": "fneg", "type": "float", "args": ["float 1.5"]});
        done.splice(1..1, [copy, call, float]);
    })
    .unwrap();
    for part in
        ["ashr i32 %next, 1", "store volatile i32 -5", "%c = call i32 @g(i32 %half)", "fneg"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn a_faulty_answer_is_explained() {
    let set = |field: &str, value: Value| answer(|json| instructions(json, 1)[1][field] = value);
    for (outcome, cause) in [
        (answer(|json| *json = json!(3)), "not a function as JSON"),
        (answer(|json| json["version"] = json!(2)), "version 2"),
        (answer(|json| json["blocks"] = json!([])), "no blocks"),
        (answer(|json| json["blocks"][2]["label"] = json!("loop")), "two blocks"),
        (answer(|json| _ = instructions(json, 1).remove(1)), "uses `%next`, which no instruction"),
        (answer(|json| _ = instructions(json, 2).pop()), "must end with its only terminator"),
        (
            answer(|json| instructions(json, 1).swap(1, 3)),
            "`%more = icmp`, instruction 1 of the block `loop`: `%next` is not defined on every path",
        ),
        (set("op", json!("ad")), "did you mean `add`?"),
        (set("op", json!("shufflevector")), "only move or copy"),
        (set("args", json!(["%i", 1])), "instruction 1 of the block `loop`: invalid type"),
        (set("args", json!(["%i", "1"])), "a typed constant like `i32 1`"),
        (set("args", json!(["%i", "i64 1"])), "`add` cannot take `i32, i64`"),
        (set("dest", json!("%i")), "defined twice"),
        (set("id", json!(4_294_967_295u32)), "no instruction had the `id`"),
        (set("type", json!("int")), "`int` is not a type"),
    ] {
        let message = outcome.unwrap_err();
        assert!(message.contains(cause), "{cause} in {message}");
    }
}

#[test]
fn no_answer_makes_the_reader_panic() {
    let module = parse(include_str!("features.ll")).unwrap();
    let (mut random, mut refused) = (SmallRng::seed_from_u64(1), 0);
    for (_, function) in module.bodies() {
        let question = Question::new(&module, "f", function);
        let given: Value = serde_json::from_str(question.text()).unwrap();
        for _ in 0..100 {
            let mut json = given.clone();
            let mut pick = |json: &mut Value| {
                let block = random.random_range(0..function.layout.len());
                (block, random.random_range(0..instructions(json, block).len()))
            };
            let (from, to) = (pick(&mut json), pick(&mut json));
            let fields = ["id", "dest", "op", "type", "args", "labels", "cases"];
            let field = fields[random.random_range(0..fields.len())];
            let value = instructions(&mut json, from.0)[from.1][field].clone();
            instructions(&mut json, to.0)[to.1][field] = value;
            refused += usize::from(question.read_answer(&json.to_string()).is_err());
        }
    }
    assert!(refused > 100);
}
