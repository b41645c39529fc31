//! Expressions: 64-bit, with GNU precedence, kept in postfix order until their symbols are known.

use smallvec::SmallVec;

use super::symbols::{SymbolIndex, Symbols};
use super::{Assembler, Cursor, Outcome};

/// The deepest nesting of parentheses and signs.
const MAX_DEPTH: usize = 256;

type Operation = fn(i64, i64) -> Option<i64>;

#[derive(Clone, Copy)]
enum Term {
    Number(i64),
    Symbol(SymbolIndex),
    Add,
    Subtract,
    /// An operation on two plain numbers.
    Other(Operation),
}

/// The binary operators and their precedences; none follows one that it starts with.
const OPERATORS: [(&str, u8, Term); 19] = {
    use Term::Other;
    [
        ("||", 1, Other(|left, right| Some((left != 0 || right != 0).into()))),
        ("&&", 2, Other(|left, right| Some((left != 0 && right != 0).into()))),
        ("<<", 6, Other(|left, right| Some(left.unbounded_shl(right.try_into().ok()?)))),
        (
            ">>",
            6,
            Other(|left, right| Some((left as u64).unbounded_shr(right.try_into().ok()?) as i64)),
        ),
        ("==", 3, Other(|left, right| Some(-i64::from(left == right)))),
        ("!=", 3, Other(|left, right| Some(-i64::from(left != right)))),
        ("<>", 3, Other(|left, right| Some(-i64::from(left != right)))),
        ("<=", 3, Other(|left, right| Some(-i64::from(left <= right)))),
        (">=", 3, Other(|left, right| Some(-i64::from(left >= right)))),
        ("<", 3, Other(|left, right| Some(-i64::from(left < right)))),
        (">", 3, Other(|left, right| Some(-i64::from(left > right)))),
        ("+", 4, Term::Add),
        ("-", 4, Term::Subtract),
        ("|", 5, Other(|left, right| Some(left | right))),
        ("&", 5, Other(|left, right| Some(left & right))),
        ("^", 5, Other(|left, right| Some(left ^ right))),
        ("*", 6, Other(|left, right| Some(left.wrapping_mul(right)))),
        ("/", 6, Other(i64::checked_div)),
        ("%", 6, Other(i64::checked_rem)),
    ]
};

/// The prefix operators, each as a number and the operation that joins it to the operand.
const PREFIXES: [(&str, i64, Term); 4] = [
    ("+", 0, Term::Add),
    ("-", 0, Term::Subtract),
    ("~", -1, Term::Subtract),
    ("!", 0, Term::Other(|left, right| Some((left == right).into()))),
];

#[derive(Clone, Default)]
pub(super) struct Expression(SmallVec<[Term; 3]>);

/// A number, or an address as a distance from a label or from another object's symbol.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub symbol: Option<SymbolIndex>,
    pub number: i64,
}

/// Why an expression has no value.
pub(super) enum Failure {
    /// This symbol has none yet.
    Waits(SymbolIndex),
    Invalid(&'static str),
}

impl Expression {
    pub fn number(value: i64) -> Self {
        Self([Term::Number(value)].into_iter().collect())
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolIndex> {
        self.0.iter().filter_map(|term| match term {
            Term::Symbol(symbol) => Some(*symbol),
            _ => None,
        })
    }

    pub fn evaluate(&self, symbols: &Symbols) -> Result<Value, Failure> {
        let mut stack = SmallVec::<[Value; 4]>::new();
        for &term in &self.0 {
            let value = match term {
                Term::Number(number) => Value { symbol: None, number },
                Term::Symbol(symbol) => symbols.value(symbol).ok_or(Failure::Waits(symbol))?,
                operator => {
                    let right = stack.pop().expect("an operator follows its operands");
                    let left = stack.pop().expect("an operator follows its operands");
                    combine(operator, left, right, symbols).map_err(Failure::Invalid)?
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

fn combine(
    operator: Term,
    left: Value,
    right: Value,
    symbols: &Symbols,
) -> Result<Value, &'static str> {
    let difference = left.number.wrapping_sub(right.number);
    let (symbol, number) = match (operator, left.symbol, right.symbol) {
        (Term::Add, symbol, None) | (Term::Add, None, symbol) => {
            (symbol, left.number.wrapping_add(right.number))
        }
        (Term::Subtract, symbol, None) => (symbol, difference),
        (Term::Subtract, Some(left), Some(right)) => {
            let distance = symbols
                .distance(right, left)
                .ok_or("only labels of one section can be subtracted")?;
            (None, difference.wrapping_add(distance))
        }
        (Term::Other(operation), None, None) => (
            None,
            operation(left.number, right.number)
                .ok_or("division by zero, overflow or a negative shift")?,
        ),
        _ => return Err("an address can only have a number added or subtracted"),
    };
    Ok(Value { symbol, number })
}

fn parse_number(word: &str) -> Option<i64> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

impl Assembler {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Outcome<Expression> {
        let mut expression = Expression::default();
        self.operations(cursor, 0, 0, &mut expression)?;
        Ok(expression)
    }

    /// Reads an expression that must be a number at this point of the file.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        let start = *cursor;
        match self.expression(cursor)?.evaluate(&self.symbols) {
            Ok(Value { symbol: None, number }) => Ok(number),
            Ok(_) => Err(start.fault("expected a number, found an address")),
            Err(failure) => Err(start.fault(self.symbols.explain(failure))),
        }
    }

    /// Reads operands and the operators between them that bind tighter than `floor`.
    fn operations(
        &mut self,
        cursor: &mut Cursor,
        floor: u8,
        depth: usize,
        out: &mut Expression,
    ) -> Outcome<()> {
        self.operand(cursor, depth, out)?;
        while let Some(&(token, precedence, term)) =
            OPERATORS.iter().find(|it| cursor.starts_with(it.0))
            && precedence > floor
        {
            cursor.take(token);
            self.operations(cursor, precedence, depth + 1, out)?;
            out.0.push(term);
        }
        Ok(())
    }

    fn operand(&mut self, cursor: &mut Cursor, depth: usize, out: &mut Expression) -> Outcome<()> {
        if depth > MAX_DEPTH {
            return Err(cursor.fault(format_args!("the expression nests deeper than {MAX_DEPTH}")));
        }
        if cursor.take("(") {
            self.operations(cursor, 0, depth + 1, out)?;
            return cursor.expect(")");
        }
        let term = match PREFIXES.iter().find(|it| cursor.take(it.0)) {
            Some(&(_, number, operation)) => {
                out.0.push(Term::Number(number));
                self.operand(cursor, depth + 1, out)?;
                operation
            }
            None => self.atom(cursor)?,
        };
        out.0.push(term);
        Ok(())
    }

    fn atom(&mut self, cursor: &mut Cursor) -> Outcome<Term> {
        let start = *cursor;
        if cursor.starts_with("'") {
            return match cursor.quoted(b'\'')?[..] {
                [byte] => Ok(Term::Number(byte.into())),
                _ => Err(start.fault("a character constant holds one byte")),
            };
        }
        let name = cursor.name()?.ok_or_else(|| start.expected("an expression"))?;
        let is_bare = !start.starts_with("\"");
        if is_bare && name == "__NYUZI_LANES__" {
            return Ok(Term::Number(self.machine.lanes.into()));
        }
        let numbered = |suffix| name.strip_suffix(suffix)?.parse().ok();
        let symbol = if is_bare && name == "." {
            let position = self
                .sections
                .position()
                .ok_or_else(|| start.fault("this section has no addresses"))?;
            self.symbols.anonymous(position)
        } else if !is_bare || !name.starts_with(|it: char| it.is_ascii_digit()) {
            self.symbols.named(&name)
        } else if let Some(number) = numbered('f') {
            self.symbols.following(number)
        } else if let Some(number) = numbered('b') {
            self.symbols
                .preceding(number)
                .ok_or_else(|| start.fault(format_args!("no label `{number}` comes before this")))?
        } else {
            return parse_number(&name)
                .map(Term::Number)
                .ok_or_else(|| start.expected("a 64-bit number"));
        };
        Ok(Term::Symbol(symbol))
    }
}
