# Writes densities.tsv: Rscript densities.R > densities.tsv
# `except` leaves out two points at which R divides 0 by 0 or Inf by Inf, where the limit is a density of zero.
show <- function(template, ..., except = NULL) {
  grid <- expand.grid(...)
  for (row in seq_len(nrow(grid))) {
    at <- setNames(as.list(grid[row, ]), c("x", "a", "b")[seq_along(grid)])
    if (identical(unname(unlist(at)), except)) next
    value <- suppressWarnings(eval(str2lang(template), at))
    cat(template, paste(sprintf("%.15g", unlist(at)), collapse = " "), sprintf("%.17g\n", value), sep = "\t")
  }
}
counts <- c(-1, 0, 1, 2.5, 7, 1e6)
amounts <- c(-1, 0, 1e-200, 0.3, 40, Inf)
show("dpois(x, a, log = TRUE)", c(counts, Inf, NaN), c(-1, 0, 1e-300, 3, 1001000, Inf))
show("dbinom(x, a, b, log = TRUE)", c(-1, 0, 2.5, 3, 7), c(0, 2.5, 7, 1e12), c(-0.1, 0, 1e-12, 0.3, 1))
show("dbinom(x, a, b, log = TRUE)", 2805913, 3508208, c(0.8, 1.5))
show("dnbinom(x, a, b, log = TRUE)", counts, c(-1, 0, 0.01, 4), c(0, 1e-6, 0.3, 1))
show("dnbinom(x, a, mu = b, log = TRUE)", c(0, 2.5, 7), c(0, 0.01, 4, 1e6, Inf), c(-1, 0, 3, 1e6), except = c(7, 0, 0))
show("dgamma(x, a, b, log = TRUE)", amounts, c(-1, 0, 0.01, 1, 3, 4e7), c(-1, 2, 1e6))
show("dbeta(x, a, b, log = TRUE)", c(0, 1e-200, 0.5, 1, 2), c(0, 0.2, 1, 1e8, Inf), c(-1, 0, 1, 3, 1e8))
show("dt(x, a, log = TRUE)", c(-1e200, -2, 0, 40, Inf), c(-1, 0, 0.01, 1, 5, 1e14, Inf))
show("dexp(x, a, log = TRUE)", amounts, c(-1, 0, 2, 1e6, Inf), except = c(Inf, 0))
show("dweibull(x, a, b, log = TRUE)", amounts, c(0, 0.5, 1, 1.5), c(-1, 0.01, 2))
show("lfactorial(x)", c(0, 1, 5, 2.5, 170, 1e12))
show("lbeta(x, a)", c(-1, 0, 1e-200, 0.5, 1, 30, 1e14, Inf), c(0.5, 2, 1e14))
show("lchoose(x, a)", c(-3, -0.5, 0, 2.5, 4, 5, 50, 1e14), c(-1, 0, 1, 5, 25))
for (call in c(
  "dpois(lambda = a, x)", "dbinom(x, size = a, prob = b)", "dnbinom(x, prob = b, size = a)", "dnbinom(x, a, mu = b)",
  "dgamma(x, a)", "dgamma(x, a, b)", "dgamma(x, scale = b, shape = a)", "dgamma(x, a, rate = b)", "dexp(x)", "dexp(x, rate = b)",
  "dbeta(b, shape2 = x, shape1 = a)", "dbeta(b, x, a, 0, TRUE)", "dt(x, df = a)", "dweibull(x, a)", "dweibull(x, a, b, TRUE)",
  "dweibull(x, scale = a, shape = b)", "dbinom(x, a, b, FALSE)", "dbinom(0.1 * 3 * 10, a, b)", "dpois(x, a, TRUE)"
)) show(call, 2, 5, 0.7)
