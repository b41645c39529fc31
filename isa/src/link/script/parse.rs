//! The parser of linker scripts.

use super::*;

/// The most terms in one expression. It bounds the depth of every recursion on expressions.
const MAX_TERMS: usize = 256;

/// The binary operators, each with its precedence, as in C.
const OPERATORS: [(&str, u8, Operation); 9] = [
    ("|", 1, |left, right| Some(left | right)),
    ("&", 2, |left, right| Some(left & right)),
    ("<<", 3, |left, right| left.checked_shl(right.try_into().ok()?)),
    (">>", 3, |left, right| left.checked_shr(right.try_into().ok()?)),
    ("+", 4, ADD),
    ("-", 4, SUBTRACT),
    ("*", 5, u64::checked_mul),
    ("/", 5, u64::checked_div),
    ("%", 5, u64::checked_rem),
];
const ADD: Operation = |left, right| Some(left.wrapping_add(right));
const SUBTRACT: Operation = |left, right| Some(left.wrapping_sub(right));

type Parsed<T> = Result<T, TextError>;

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

pub(super) fn script(text: &str) -> Parsed<Script> {
    let mut parser = Parser { text, rest: text.trim_start_matches('\u{feff}') };
    let mut script = Script { entry: "_start".into(), statements: Vec::new() };
    let mut in_sections = false;
    parser.advance(0);
    while in_sections || !parser.rest.is_empty() {
        if parser.take(";") {
        } else if in_sections && parser.take("}") {
            in_sections = false;
        } else if !in_sections && parser.take("SECTIONS") {
            parser.expect("{")?;
            in_sections = true;
        } else if parser.take_call(&["ENTRY"]) {
            script.entry = parser.symbol()?.into();
            parser.expect(")")?;
        } else if parser.take_call(&["OUTPUT_FORMAT", "OUTPUT_ARCH"]) {
            parser.advance(parser.rest.find(')').unwrap_or(0));
            parser.expect(")")?;
        } else if let Some(assignment) = parser.assignment()? {
            script.statements.push(Statement::Assignment(assignment));
        } else if in_sections {
            script.statements.push(Statement::Output(parser.output()?));
        } else {
            return Err(parser.expected("`ENTRY`, `SECTIONS` or an assignment"));
        }
    }
    Ok(script)
}

impl<'a> Parser<'a> {
    /// Moves past `length` bytes and the blanks and comments after them.
    fn advance(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start();
        while let Some((_, after)) = self.rest.strip_prefix("/*").and_then(|it| it.split_once("*/"))
        {
            self.rest = after.trim_start();
        }
    }

    fn error(&self, message: String) -> TextError {
        TextError::at(self.text, self.text.len() - self.rest.len(), message)
    }

    fn expected(&self, what: &str) -> TextError {
        self.error(match self.rest.split_whitespace().next() {
            Some(found) => format!("expected {what}, found `{found:.20}`"),
            None => format!("expected {what}, found the end of the file"),
        })
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.starts_with(token).then(|| self.advance(token.len())).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes one of `names` and the parenthesis after it.
    fn take_call(&mut self, names: &[&str]) -> bool {
        let mut ahead = *self;
        let found = names.contains(&ahead.word("_")) && ahead.take("(");
        found.then(|| *self = ahead).is_some()
    }

    /// Takes letters, digits and the characters in `others`, perhaps none.
    fn word(&mut self, others: &str) -> &'a str {
        let ends = |it: char| !it.is_alphanumeric() && !others.contains(it);
        let word = &self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())];
        self.advance(word.len());
        word
    }

    fn symbol(&mut self) -> Parsed<&'a str> {
        Some(self.word("_.$"))
            .filter(|it| !it.is_empty())
            .ok_or_else(|| self.expected("a symbol or a number"))
    }

    fn pattern(&mut self) -> Parsed<String> {
        let pattern = self.word("_.$/-+*?");
        if pattern.is_empty() { Err(self.expected("a name")) } else { Ok(pattern.into()) }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let mut ahead = *self;
        let is_default = ahead.take_call(&["PROVIDE", "PROVIDE_HIDDEN"]);
        let name = ahead.word("_.$");
        let adds = ahead.take("+=");
        if name.is_empty() || !(adds || ahead.take("=")) {
            return Ok(None);
        }
        *self = ahead;
        let mut value = self.expression(0, &mut 0)?;
        if adds {
            value = Expression::Binary(ADD, [named(name), value].into());
        }
        self.expect(if is_default { ")" } else { ";" })?;
        Ok(Some(Assignment { name: name.into(), value, is_default }))
    }

    fn output(&mut self) -> Parsed<Output> {
        let mut output = Output { discards: self.pattern()? == "/DISCARD/", ..Output::default() };
        if !self.take("(NOLOAD)") && !self.rest.starts_with(':') {
            output.address = Some(self.expression(0, &mut 0)?);
            self.take("(NOLOAD)");
        }
        self.expect(":")?;
        if self.rest.starts_with("ALIGN") {
            output.aligned = Some(self.expression(0, &mut 0)?);
        }
        self.expect("{")?;
        while !self.take("}") {
            if !self.take(";") {
                output.items.push(match self.assignment()? {
                    Some(assignment) => Item::Assignment(assignment),
                    None => Item::Rule(self.rule()?),
                });
            }
        }
        Ok(output)
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let keeps = self.take_call(&["KEEP"]);
        let start = *self;
        let input = self.pattern()?;
        // Commands such as `LONG(1)` would otherwise pass for a file that nothing matches.
        if input.chars().all(|it| it.is_ascii_uppercase() || it == '_') {
            return Err(start.error(format!("`{input}` is not supported")));
        }
        let (mut sections, mut order) = (Vec::new(), Order::Input);
        self.expect("(")?;
        while !self.take(")") {
            let by_name = self.take_call(&["SORT", "SORT_BY_NAME"]);
            let sorted = by_name || self.take_call(&["SORT_BY_INIT_PRIORITY"]);
            sections.push(self.pattern()?);
            if sorted {
                order = if by_name { Order::Name } else { Order::Priority };
                self.expect(")")?;
            }
        }
        if keeps {
            self.expect(")")?;
        }
        Ok(Rule { selector: Selector::Patterns { input, sections }, order, keeps })
    }

    /// An expression whose operators bind tighter than `floor`. `terms` counts those read so far.
    fn expression(&mut self, floor: u8, terms: &mut usize) -> Parsed<Expression> {
        let mut left = self.term(terms)?;
        while let Some(&(_, precedence, operation)) =
            OPERATORS.iter().find(|it| it.1 > floor && self.take(it.0))
        {
            left =
                Expression::Binary(operation, [left, self.expression(precedence, terms)?].into());
        }
        Ok(left)
    }

    fn term(&mut self, terms: &mut usize) -> Parsed<Expression> {
        *terms += 1;
        if *terms > MAX_TERMS {
            return Err(self.error(format!("an expression may have at most {MAX_TERMS} terms")));
        }
        for (sign, minuend) in [("-", 0), ("~", u64::MAX)] {
            if self.take(sign) {
                return Ok(Expression::Binary(
                    SUBTRACT,
                    [Expression::Number(minuend), self.term(terms)?].into(),
                ));
            }
        }
        let aligns = self.take_call(&["ALIGN"]);
        if aligns || self.take("(") || self.take_call(&["ABSOLUTE"]) {
            let mut value = self.expression(0, terms)?;
            if aligns && self.take(",") {
                value = Expression::aligned(value, self.expression(0, terms)?);
            } else if aligns {
                value = Expression::aligned(Expression::Here, value);
            }
            return self.expect(")").map(|()| value);
        }
        let start = *self;
        let word = self.symbol()?;
        if word.starts_with(|it: char| it.is_ascii_digit()) {
            number(word).map(Expression::Number).ok_or_else(|| start.expected("a number"))
        } else if self.rest.starts_with('(') && !self.rest.starts_with("(NOLOAD)") {
            Err(start.error(format!("`{word}` is not supported")))
        } else {
            Ok(named(word))
        }
    }
}

fn named(name: &str) -> Expression {
    if name == "." { Expression::Here } else { Expression::Symbol(name.into()) }
}

fn number(word: &str) -> Option<u64> {
    let word = word.to_ascii_lowercase();
    let scaled = |(suffix, unit)| Some((word.strip_suffix(suffix)?, unit));
    let (digits, unit) =
        [('k', 1 << 10), ('m', 1 << 20)].into_iter().find_map(scaled).unwrap_or((&word, 1));
    let radix = if digits.starts_with('0') { 8 } else { 10 };
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, radix), |hex| (hex, 16));
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}
