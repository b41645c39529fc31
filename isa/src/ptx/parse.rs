//! The PTX parser: one token of lookahead, and no recursion. Debug directives and pragmas do not
//! change what a program means, and are skipped.

use super::lex::{Lexer, ParseError, Token};
use super::{
    Extent, Function, Guard, Initial, Instruction, Item, Linkage, Module, Operand, Position,
    Signature, Space, Statement, Type, Variable,
};

type Result<T> = std::result::Result<T, ParseError>;

/// Parses a module with 64-bit addresses.
pub fn parse(text: &str) -> Result<Module> {
    let mut lexer = Lexer::new(text);
    let (token, position) = lexer.next()?;
    Parser { lexer, token, position }.module()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    position: Position,
}

/// The value of a literal with no sign.
fn literal(text: &str) -> Option<Operand> {
    let integer = |digits: &str, radix| {
        let digits = digits.strip_suffix('U').unwrap_or(digits);
        u64::from_str_radix(digits, radix).ok().map(|value| Operand::Integer(value as i64))
    };
    match text.split_at_checked(2) {
        Some(("0f" | "0F", bits)) if bits.len() == 8 => {
            u32::from_str_radix(bits, 16).ok().map(Operand::F32)
        }
        Some(("0d" | "0D", bits)) if bits.len() == 16 => {
            u64::from_str_radix(bits, 16).ok().map(Operand::F64)
        }
        Some(("0x" | "0X", digits)) => integer(digits, 16),
        Some(("0b" | "0B", digits)) => integer(digits, 2),
        _ if text.contains(['.', 'e', 'E']) => {
            text.parse().ok().map(|value: f64| Operand::F64(value.to_bits()))
        }
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<()> {
        (self.token, self.position) = self.lexer.next()?;
        Ok(())
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.token {
            Token::Word(text) | Token::Number(text) => format!("`{text}`"),
            Token::Directive(name) => format!("`.{name}`"),
            Token::Punctuation(character) => format!("`{character}`"),
            Token::String => "a string".to_owned(),
            Token::End => "the end of the text".to_owned(),
        };
        Err(ParseError::new(self.position, format!("expected {what}, found {found}")))
    }

    fn eat_token(&mut self, token: Token) -> Result<bool> {
        let present = self.token == token;
        if present {
            self.advance()?;
        }
        Ok(present)
    }

    fn eat(&mut self, punctuation: char) -> Result<bool> {
        self.eat_token(Token::Punctuation(punctuation))
    }

    fn eat_directive(&mut self, name: &str) -> Result<bool> {
        self.eat_token(Token::Directive(name))
    }

    fn expect(&mut self, punctuation: char) -> Result<()> {
        if self.eat(punctuation)? { Ok(()) } else { self.expected(&format!("`{punctuation}`")) }
    }

    fn expect_directive(&mut self, name: &str) -> Result<()> {
        if self.eat_directive(name)? { Ok(()) } else { self.expected(&format!("`.{name}`")) }
    }

    /// Takes a directive that `look_up` knows.
    fn keyword<T>(&mut self, look_up: impl Fn(&'a str) -> Option<T>) -> Result<Option<T>> {
        let Token::Directive(name) = self.token else { return Ok(None) };
        look_up(name).map(|keyword| self.advance().map(|()| keyword)).transpose()
    }

    fn ty(&mut self) -> Result<Type> {
        self.keyword(Type::from_name)?.map_or_else(|| self.expected("a type"), Ok)
    }

    fn name(&mut self) -> Result<String> {
        let Token::Word(name) = self.token else { return self.expected("a name") };
        self.advance()?;
        Ok(name.to_owned())
    }

    /// Takes a number that `convert` accepts.
    fn number<T>(&mut self, what: &str, convert: impl Fn(&str) -> Option<T>) -> Result<T> {
        let Token::Number(text) = self.token else { return self.expected(what) };
        let Some(value) = convert(text) else { return self.expected(what) };
        self.advance()?;
        Ok(value)
    }

    fn unsigned(&mut self) -> Result<u64> {
        self.number("an integer", |text| match literal(text)? {
            Operand::Integer(value) => Some(value as u64),
            _ => None,
        })
    }

    fn constant(&mut self) -> Result<Operand> {
        let negative = self.eat('-')?;
        Ok(match self.number("an operand", literal)? {
            Operand::Integer(value) if negative => Operand::Integer(value.wrapping_neg()),
            Operand::F32(bits) if negative => Operand::F32(bits ^ 1 << 31),
            Operand::F64(bits) if negative => Operand::F64(bits ^ 1 << 63),
            value => value,
        })
    }

    /// An optional `+4` or `+-4`.
    fn offset(&mut self) -> Result<i64> {
        if !self.eat('+')? {
            return Ok(0);
        }
        let sign = if self.eat('-')? { -1 } else { 1 };
        Ok((self.unsigned()? as i64).wrapping_mul(sign))
    }

    /// Elements separated by commas, up to and including `close`.
    fn list<T>(&mut self, close: char, element: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(close)? {
            if !elements.is_empty() && !self.eat(',')? {
                return self.expected(&format!("`,` or `{close}`"));
            }
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn skip_past(&mut self, punctuation: char) -> Result<()> {
        while self.token != Token::Punctuation(punctuation) && self.token != Token::End {
            self.advance()?;
        }
        self.expect(punctuation)
    }

    /// Skips a debug directive or pragma, and says whether there was one.
    fn skip_annotation(&mut self) -> Result<bool> {
        match self.token {
            Token::Directive("file" | "loc") => {
                self.lexer.skip_line();
                self.advance()?;
            }
            Token::Directive("pragma") => self.skip_past(';')?,
            Token::Directive("section") => self.skip_past('}')?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn module(mut self) -> Result<Module> {
        self.expect_directive("version")?;
        let version = self.number("a version such as 7.3", |text| {
            let (major, minor) = text.split_once('.')?;
            Some((major.parse().ok()?, minor.parse().ok()?))
        })?;
        self.expect_directive("target")?;
        let mut module = Module::new(version, self.name()?);
        while self.eat(',')? {
            self.name()?;
        }
        self.expect_directive("address_size")?;
        self.number("64, the only address size supported", |text| (text == "64").then_some(()))?;
        while self.token != Token::End {
            if !self.skip_annotation()? {
                module.items.push(self.item()?);
            }
        }
        Ok(module)
    }

    fn item(&mut self) -> Result<Item> {
        let position = self.position;
        let linkage = self.keyword(Linkage::from_name)?;
        let is_kernel = self.eat_directive("entry")?;
        if is_kernel || self.eat_directive("func")? {
            let function = self.function()?;
            return Ok(Item::Function(Function { linkage, is_kernel, position, ..function }));
        }
        let variable = self.variable_statement("a function or a variable")?;
        Ok(Item::Variable(Variable { linkage, position, ..variable }))
    }

    fn alignment(&mut self) -> Result<Option<u32>> {
        if !self.eat_directive("align")? {
            return Ok(None);
        }
        let power_of_two = |text: &str| text.parse().ok().filter(|n: &u32| n.is_power_of_two());
        self.number("a power of two", power_of_two).map(Some)
    }

    fn variable(&mut self, expected: &str) -> Result<Variable> {
        let position = self.position;
        let Some(space) = self.keyword(Space::from_name)? else { return self.expected(expected) };
        let managed = self.eat_directive("attribute")?;
        if managed {
            self.expect('(')?;
            self.expect_directive("managed")?;
            self.expect(')')?;
        }
        let alignment = self.alignment()?;
        let element = self.ty()?;
        // What a kernel's pointer parameter points to is only a hint.
        if self.eat_directive("ptr")? {
            self.keyword(Space::from_name)?;
            self.alignment()?;
        }
        let name = self.name()?;
        let extent = if !self.eat('[')? {
            Extent::Scalar
        } else if self.eat(']')? {
            Extent::Open
        } else {
            let length = self.unsigned()?;
            self.expect(']')?;
            Extent::Array(length)
        };
        let alignment = alignment.unwrap_or(element.bytes());
        Ok(Variable { managed, alignment, position, ..Variable::new(name, space, element, extent) })
    }

    fn variable_statement(&mut self, expected: &str) -> Result<Variable> {
        let mut variable = self.variable(expected)?;
        let element = variable.element;
        if self.eat('=')? {
            variable.initializer = if variable.extent == Extent::Scalar {
                vec![self.initial(element)?]
            } else {
                self.expect('{')?;
                self.list('}', |parser| parser.initial(element))?
            };
        }
        if matches!(variable.extent, Extent::Array(n) if n < variable.initializer.len() as u64) {
            let message = format!("`{}` has more initial values than elements", variable.name);
            return Err(ParseError::new(variable.position, message));
        }
        self.expect(';')?;
        Ok(variable)
    }

    fn initial(&mut self, element: Type) -> Result<Initial> {
        if let Token::Word(_) = self.token {
            return self.initial_address(None);
        }
        let position = self.position;
        let value = self.constant()?;
        if !self.eat('(')? {
            let mismatch = || ParseError::new(position, format!("expected a {element} value"));
            return value.bits_as(element).map(Initial::Bits).ok_or_else(mismatch);
        }
        let byte = (0..8).find(|byte| value == Operand::Integer(0xff << (8 * byte)));
        let byte = byte.ok_or_else(|| ParseError::new(position, "a mask must select one byte"))?;
        let address = self.initial_address(Some(byte))?;
        self.expect(')')?;
        Ok(address)
    }

    fn initial_address(&mut self, byte: Option<u8>) -> Result<Initial> {
        let mut symbol = self.name()?;
        let generic = symbol == "generic" && self.eat('(')?;
        if generic {
            symbol = self.name()?;
            self.expect(')')?;
        }
        Ok(Initial::Address { symbol, generic, offset: self.offset()?, byte })
    }

    fn parameters(&mut self) -> Result<Vec<Variable>> {
        if !self.eat('(')? {
            return Ok(Vec::new());
        }
        self.list(')', |parser| match parser.token {
            Token::Directive("param") => parser.variable("`.param`"),
            _ => parser.expected("`.param`"),
        })
    }

    /// The part that functions and prototypes share: `(results) name (parameters) directives`.
    fn heading(&mut self) -> Result<Function> {
        let results = self.parameters()?;
        let name = self.name()?;
        let mut function =
            Function::new(name, Signature { results, parameters: self.parameters()? });
        let known = |name| {
            ["noreturn", "maxntid", "reqntid", "minnctapersm", "maxnctapersm", "maxnreg"]
                .into_iter()
                .find(|known| *known == name)
        };
        while let Some(directive) = self.keyword(known)? {
            let mut numbers = Vec::new();
            while matches!(self.token, Token::Number(_)) || self.eat(',')? {
                numbers.push(self.unsigned()?);
            }
            function.directives.push((directive.to_owned(), numbers));
        }
        Ok(function)
    }

    fn function(&mut self) -> Result<Function> {
        let mut function = self.heading()?;
        if self.eat(';')? {
            return Ok(function);
        }
        self.expect('{')?;
        let mut body = Vec::new();
        let mut depth = 0_usize;
        loop {
            if self.eat('{')? {
                depth += 1;
                body.push(Statement::Open);
            } else if self.eat('}')? {
                let Some(outer) = depth.checked_sub(1) else { break };
                depth = outer;
                body.push(Statement::Close);
            } else if self.eat_directive("reg")? {
                let ty = self.ty()?;
                body.extend(self.list(';', |parser| parser.registers(ty))?);
            } else if !self.skip_annotation()? {
                body.push(self.statement()?);
            }
        }
        function.body = Some(body);
        Ok(function)
    }

    fn registers(&mut self, ty: Type) -> Result<Statement> {
        let name = self.name()?;
        let mut count = None;
        if self.eat('<')? {
            count = Some(self.unsigned()?);
            self.expect('>')?;
        }
        Ok(Statement::Registers { ty, name, count })
    }

    fn statement(&mut self) -> Result<Statement> {
        let position = self.position;
        let mut guard = None;
        if self.eat('@')? {
            guard = Some(Guard { negated: self.eat('!')?, predicate: self.name()? });
        } else if !matches!(self.token, Token::Word(_)) {
            return self.variable_statement("a statement or `}`").map(Statement::Variable);
        }
        let word = self.name()?;
        if guard.is_none() && self.eat(':')? {
            return self.labelled(word);
        }
        let operands = self.list(';', Self::operand)?;
        Ok(Statement::Instruction(Instruction { guard, mnemonic: word, operands, position }))
    }

    fn labelled(&mut self, name: String) -> Result<Statement> {
        if self.eat_directive("callprototype")? {
            let signature = self.heading()?.signature;
            self.expect(';')?;
            Ok(Statement::Prototype(name, signature))
        } else if self.eat_directive("branchtargets")? {
            Ok(Statement::BranchTargets(name, self.list(';', Self::name)?))
        } else {
            Ok(Statement::Label(name))
        }
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.eat('{')? {
            self.list('}', Self::scalar).map(Operand::Vector)
        } else if self.eat('(')? {
            self.list(')', Self::scalar).map(Operand::List)
        } else if self.eat('[')? {
            let address = Operand::Address(self.name()?, self.offset()?);
            self.expect(']')?;
            Ok(address)
        } else {
            self.scalar()
        }
    }

    fn scalar(&mut self) -> Result<Operand> {
        if self.eat('!')? {
            return self.name().map(Operand::Not);
        }
        let Token::Word(_) = self.token else { return self.constant() };
        let name = self.name()?;
        if self.eat('|')? {
            return Ok(Operand::Pair(name, self.name()?));
        }
        Ok(match self.offset()? {
            0 => Operand::Name(name),
            offset => Operand::Offset(name, offset),
        })
    }
}
