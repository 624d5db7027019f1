//! Building design columns, and their derivatives, from a recipe and a table.

use mle_expr::Graph;
use mle_expr::syntax::{Kind, Node};
use rayon::prelude::*;

use super::compute::{Computer, Numbers, check_finite, column, column_name, numbers_of};
use super::factor::{FactorCall, check_not_infinite};
use super::levels::codes_for;
use super::recipe::{Member, Plan};
use super::transform::Memory;
use super::{Block, DesignColumns, FormulaError, FormulaErrorKind, Level, Recipe, VariableKind};
use crate::table::Draft;
use crate::{Buffer, Table};

type Built<T> = Result<T, FormulaError>;

impl Recipe {
    /// The design columns for the rows of `table`.
    ///
    /// A missing value gives NaN in numeric columns and no column in coded ones. An infinite value,
    /// a transform such as `log(0)` and a level that was not learned are errors.
    pub fn build(&self, table: &Table) -> Result<DesignColumns, FormulaError> {
        self.columns(table, None)
    }

    /// The exact derivative of every design column, and of the offset, by one variable.
    ///
    /// Factors and comparisons count as constant, so only the variable's smooth uses contribute.
    pub fn derivative(&self, table: &Table, variable: &str) -> Result<DesignColumns, FormulaError> {
        self.columns(table, Some(variable))
    }

    fn columns(&self, table: &Table, by: Option<&str>) -> Built<DesignColumns> {
        let plan = &self.plan;
        let builder = Builder { plan, table, by };
        builder.check_dates()?;
        let is_needed = |term: &[Member]| {
            let mut numeric = plan.components_of(term).filter(|c| c.levels.is_none());
            by.is_none_or(|name| numeric.any(|c| c.expression.names().contains(&name)))
        };
        let needed = plan.terms.iter().filter(|term| is_needed(term));
        let mut members: Vec<Member> = needed.flatten().copied().collect();
        members.sort_unstable();
        members.dedup();

        // Plain columns cost nothing, and small work must not wake the thread pool.
        let takes_work = |member: &&Member| {
            let component = &plan.components[member.component];
            component.levels.is_some() || component.expression.as_name().is_none()
        };
        let prepare = |member: &Member| builder.prepare(*member);
        let prepared: Vec<_> =
            if table.rows() >= 50_000 && members.iter().filter(takes_work).count() > 1 {
                members.par_iter().map(prepare).collect()
            } else {
                members.iter().map(prepare).collect()
            };
        let prepared = prepared.into_iter().collect::<Built<Vec<_>>>()?;

        let mut blocks = Vec::with_capacity(plan.terms.len() + 1);
        if plan.intercept {
            blocks.push(by.map_or(Block::Intercept, |_| Block::Zero { width: 1 }));
        }
        for (term, span) in plan.terms.iter().zip(&self.spans) {
            if is_needed(term) {
                let of = |member| &prepared[members.partition_point(|other| other < member)];
                builder.push_term(term, term.iter().map(of), &mut blocks)?;
            } else {
                builder.push_zeros(term, span.len(), &mut blocks);
            }
        }
        let offset = builder.offset()?;
        Ok(DesignColumns { blocks, offset })
    }
}

/// A member of a term, evaluated.
enum Prepared {
    Numeric(Vec<Smooth>),
    Coded(Coded),
}

/// A numeric column and, unless that is zero or unwanted, its derivative.
#[derive(Clone)]
struct Smooth {
    values: Numbers,
    slopes: Option<Numbers>,
}

#[derive(Clone)]
struct Coded {
    codes: Buffer<u32>,
    width: u32,
}

impl Coded {
    /// The interaction, in which this factor varies fastest.
    fn cross(&self, other: &Coded) -> Coded {
        let width = self.width * other.width;
        let cell = |(&a, &b): (&u32, &u32)| match a < self.width && b < other.width {
            true => a + self.width * b,
            false => width,
        };
        let codes = self.codes.iter().zip(&*other.codes).map(cell).collect();
        Coded { codes, width }
    }
}

fn zip_with(a: &[f64], b: &[f64], combine: impl Fn(f64, f64) -> f64) -> Numbers {
    a.iter().zip(b).map(|(a, b)| combine(*a, *b)).collect()
}

fn sum(a: Option<Numbers>, b: Option<Numbers>) -> Option<Numbers> {
    match (a, b) {
        (Some(a), Some(b)) => Some(zip_with(&a, &b, |a, b| a + b)),
        (a, b) => a.or(b),
    }
}

impl Smooth {
    fn times(&self, other: &Smooth) -> Smooth {
        let product = |a: &[f64], b: &[f64]| zip_with(a, b, |a, b| a * b);
        let own = self
            .slopes
            .as_ref()
            .map(|slopes| product(slopes, &other.values));
        let others = other
            .slopes
            .as_ref()
            .map(|slopes| product(slopes, &self.values));
        Smooth {
            values: product(&self.values, &other.values),
            slopes: sum(own, others),
        }
    }
}

struct Builder<'a> {
    plan: &'a Plan,
    table: &'a Table,
    /// The variable to differentiate by, if derivatives are what is wanted.
    by: Option<&'a str>,
}

impl Builder<'_> {
    fn computer<'g>(&self, graph: &'g Graph) -> Computer<'_, 'g> {
        Computer::new(self.table, graph, Memory::Recalling(&self.plan.constants))
    }

    /// A number of days is a date only if both the fit and the table say so.
    fn check_dates(&self) -> Result<(), FormulaErrorKind> {
        let has_dates = self.table.columns().iter().any(crate::Column::is_date);
        if !has_dates && self.plan.dates.is_empty() {
            return Ok(());
        }
        for variable in &self.plan.variables {
            let was_date = self.plan.dates.contains(&variable.name);
            let column = match self.table.column(&variable.name) {
                Ok(column) => column,
                Err(error) if was_date => return Err(FormulaErrorKind::Column(error)),
                Err(_) => continue,
            };
            if variable.kind == VariableKind::Numeric
                && column.is_date() != was_date
                && column.missing() < column.len()
            {
                let column = variable.name.clone();
                return Err(FormulaErrorKind::OtherType { column, was_date });
            }
        }
        Ok(())
    }

    fn prepare(&self, member: Member) -> Built<Prepared> {
        let component = &self.plan.components[member.component];
        let node = component.expression.root();
        match &component.levels {
            Some(levels) => self
                .coded(node, levels, member.with_base)
                .map(Prepared::Coded),
            None => self.smooth(node).map(Prepared::Numeric),
        }
    }

    fn check_inputs(&self, node: Node<'_>) -> Built<()> {
        node.descendants().try_for_each(|node| match node.kind() {
            Kind::Name(name) if let Ok(column) = self.table.column(name) => {
                check_not_infinite(self.table, column, node)
            }
            _ => Ok(()),
        })
    }

    fn coded(&self, node: Node<'_>, levels: &[Level], with_base: bool) -> Built<Coded> {
        self.check_inputs(node)?;
        let call = FactorCall::of(node)?.unwrap_or(FactorCall::implied(node));
        let column = call.column(&mut self.computer(&Graph::new()))?;
        let dropped = u32::from(!with_base);
        let width = levels.len() as u32 - dropped;
        let code_of = |level: u32| level.checked_sub(dropped).unwrap_or(width);
        let codes = codes_for(self.table, node, &column, levels, code_of, width)?;
        Ok(Coded { codes, width })
    }

    fn smooth(&self, node: Node<'_>) -> Built<Vec<Smooth>> {
        let table = self.table;
        if let Some(name) = column_name(table, node) {
            let column = column(table, node, name)?;
            check_not_infinite(table, column, node)?;
            return Ok(vec![Smooth {
                values: numbers_of(column, node)?.clone(),
                slopes: (self.by == Some(name)).then(|| vec![1.0; table.rows()].into()),
            }]);
        }
        self.check_inputs(node)?;
        let graph = Graph::new();
        let mut computer = self.computer(&graph);
        let mut exprs = computer.exprs(node)?;
        let count = exprs.len();
        if let Some(input) = self.by.and_then(|name| computer.input_of(name)) {
            let slopes: Vec<_> = exprs.iter().map(|expr| expr.derivative(input)).collect();
            if !slopes.iter().all(|slope| slope.is_zero()) {
                exprs.extend(slopes);
            }
        }
        let mut values = computer.run(&exprs);
        let mut slopes = values.split_off(count).into_iter();
        let checked = |mut values: Draft| {
            check_finite(table, &mut values, &[node], || node.to_string())?;
            let mut slopes = slopes.next();
            if let Some(slopes) = &mut slopes {
                check_finite(table, slopes, &[node], || self.describe(node.to_string()))?;
            }
            let (values, slopes) = (values.finish(), slopes.map(Draft::finish));
            Ok(Smooth { values, slopes })
        };
        values.into_iter().map(checked).collect()
    }

    /// What is being built for a term, in a message.
    fn describe(&self, label: String) -> String {
        match self.by {
            Some(variable) => format!("d({label})/d({variable})"),
            None => label,
        }
    }

    fn wanted(&self, column: Smooth) -> Option<Numbers> {
        match self.by {
            Some(_) => column.slopes,
            None => Some(column.values),
        }
    }

    /// One block for each product of the numeric members, coded by the cells of the factors.
    fn push_term<'p>(
        &self,
        term: &[Member],
        members: impl Iterator<Item = &'p Prepared>,
        blocks: &mut Vec<Block>,
    ) -> Built<()> {
        let mut cells: Option<Coded> = None;
        let mut products: Option<Vec<Smooth>> = None;
        for member in members {
            match member {
                Prepared::Coded(factor) => {
                    cells = Some(cells.map_or_else(|| factor.clone(), |cells| cells.cross(factor)));
                }
                Prepared::Numeric(columns) => {
                    products = Some(match &products {
                        None => columns.clone(),
                        Some(earlier) => (columns.iter())
                            .flat_map(|column| earlier.iter().map(|product| product.times(column)))
                            .collect(),
                    });
                }
            }
        }
        let width = cells.as_ref().map_or(1, |cells| cells.width as usize);
        let coded = |Coded { codes, .. }, values| Block::Coded {
            codes,
            width,
            values,
        };
        let Some(products) = products else {
            blocks.extend(cells.map(|cells| coded(cells, None)));
            return Ok(());
        };
        for product in products {
            let Some(mut values) = self.wanted(product) else {
                blocks.push(Block::Zero { width });
                continue;
            };
            // A product may have overflowed. What is shared with a member is no product.
            if let Some(values) = values.get_mut() {
                let nodes = self.plan.components_of(term).map(|c| c.expression.root());
                let label = || self.describe(self.plan.label(term));
                check_finite(self.table, values, &nodes.collect::<Vec<_>>(), label)?;
            }
            blocks.push(match &cells {
                Some(cells) => coded(cells.clone(), Some(values)),
                None => Block::Numeric(values),
            });
        }
        Ok(())
    }

    /// Zeros in the same blocks as the term's own columns.
    fn push_zeros(&self, term: &[Member], columns: usize, blocks: &mut Vec<Block>) {
        let members = self.plan.components_of(term).zip(term);
        let cells = members.filter_map(|(component, member)| {
            Some(component.levels.as_ref()?.len() - usize::from(!member.with_base))
        });
        let width = cells.product();
        blocks.extend((0..columns / width).map(|_| Block::Zero { width }));
    }

    fn offset(&self) -> Built<Option<Numbers>> {
        let mut total = None;
        for offset in &self.plan.offsets {
            if self.by.is_none_or(|name| offset.names().contains(&name)) {
                let column = self.smooth(offset.root())?.swap_remove(0);
                total = sum(total, self.wanted(column));
            }
        }
        // A sum may have overflowed. What is shared with the table is no sum.
        if let Some(total) = total.as_mut().and_then(Buffer::get_mut) {
            let nodes: Vec<_> = self.plan.offsets.iter().map(|x| x.root()).collect();
            check_finite(self.table, total, &nodes, || self.describe("offset".into()))?;
        }
        Ok(total)
    }
}
