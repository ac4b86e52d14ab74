//! `--where`: the rows that pass a test.

use super::call::{Call, Input};
use super::observations::{Groups, of_row};
use crate::Result;
use crate::expression::Expr;
use crate::spec::{ColumnExpr, Syntax};
use std::borrow::Cow;
use std::cell::RefCell;

/// What one variable of a test stands for.
#[derive(Clone)]
enum Operand {
    Numbers(ColumnExpr),
    /// 1 where the need at this place has this label, and otherwise 0.
    Is(usize, String),
}

/// A test on a row's cells.
#[derive(Clone)]
pub(super) struct Filter {
    test: Expr,
    operands: Vec<Operand>,
}

impl Filter {
    pub fn plan(call: &mut Call, text: &str) -> Result<Self> {
        let (syntax, named) = (Syntax::parse(text)?, RefCell::new(Vec::new()));
        let variable = |column: &str, label: Option<&str>| {
            named.borrow_mut().push((column.to_string(), label.map(String::from)));
            Ok(Expr::variable(named.borrow().len() - 1))
        };
        let scope = &call.options.scope;
        let test = scope.bind_with_labels(&syntax, &mut |_, name| variable(name, None), &mut |_, name, label| {
            variable(name, Some(label))
        })?;
        let operand = |(column, label): (String, Option<String>)| match label {
            Some(label) => Ok(Operand::Is(call.labels(&column), label.trim().into())),
            None => call.column(&column).map(Operand::Numbers),
        };
        let operands: Vec<Operand> = named.into_inner().into_iter().map(operand).collect::<Result<_>>()?;
        require!(!operands.is_empty(), "--where {text} names no column; write a test such as year == 2024");
        Ok(Self { test, operands })
    }

    /// Whether each row passes. One whose test needs a number that it lacks does not.
    pub fn passes(&self, input: &Input) -> Result<Vec<bool>> {
        let (call, frame) = (input.call, input.frame);
        let values = |operand: &Operand| match operand {
            Operand::Numbers(column) => call.values(column, frame),
            Operand::Is(need, label) => {
                let groups = Groups::of_column(frame.columns[*need]);
                let is = |row: usize| groups.of(row).map_or("", |group| &groups.labels[group]) == label;
                Ok(Cow::Owned((0..frame.rows).map(|row| f64::from(is(row))).collect()))
            }
        };
        let columns: Vec<Cow<[f64]>> = self.operands.iter().map(values).collect::<Result<_>>()?;
        let truths = self.test.evaluate(&columns.iter().map(|column| &**column).collect::<Vec<_>>());
        Ok((0..frame.rows).map(|row| of_row(&truths, row).abs() > 0.0).collect())
    }
}
