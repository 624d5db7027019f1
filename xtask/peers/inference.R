# Times R on the Mroz tobit: profile intervals for every parameter, and 1,000 bootstrap refits.
#
#   Rscript xtask/peers/inference.R fixtures/mroz.csv
#
# Prints `RESULT name seconds value`. The values are the lower profile bound of educ and its
# bootstrap standard error. Needs the packages bbmle and survival.

suppressPackageStartupMessages({
  library(bbmle)
  library(survival)
})

mroz <- read.csv(commandArgs(trailingOnly = TRUE)[1])
formula <- Surv(hours, hours > 0, type = "left") ~
  nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6
tobit <- survreg(formula, mroz, dist = "gaussian")

report <- function(name, work) {
  seconds <- system.time(value <- work())[["elapsed"]]
  cat(sprintf("RESULT %s %.4f %.8g\n", name, seconds, value))
}

# bbmle gets every help: the exact gradient, the maximum as its start, and parameters that are
# measured in standard errors.
x <- model.matrix(tobit)
y <- mroz$hours
seen <- y > 0
last <- ncol(x) + 1
start <- setNames(c(coef(tobit), log(tobit$scale)), make.names(c(colnames(x), "log_sigma")))
scales <- setNames(sqrt(diag(vcov(tobit))), names(start))
standardised <- function(p) drop(y - x %*% p[-last]) / exp(p[last])
minus_loglik <- function(q) {
  p <- unlist(q) * scales
  z <- standardised(p)
  sum(seen) * p[[last]] - sum(dnorm(z[seen], log = TRUE)) - sum(pnorm(z[!seen], log.p = TRUE))
}
gradient <- function(q) {
  p <- unlist(q) * scales
  z <- standardised(p)
  pull <- z
  pull[!seen] <- -exp(dnorm(z[!seen], log = TRUE) - pnorm(z[!seen], log.p = TRUE))
  scales * c(-crossprod(x, pull) / exp(p[last]), sum(seen - pull * z))
}
parnames(minus_loglik) <- parnames(gradient) <- names(start)
fit <- mle2(minus_loglik, start / scales, gr = gradient, vecpar = TRUE)

report("profile", function() confint(profile(fit))["educ", 1] * scales[["educ"]])

set.seed(1)
report("bootstrap", function() {
  refit <- function() {
    rows <- sample.int(nrow(mroz), replace = TRUE)
    coef(survreg(formula, mroz[rows, ], dist = "gaussian", init = start))[["educ"]]
  }
  sd(replicate(1000, refit()))
})
