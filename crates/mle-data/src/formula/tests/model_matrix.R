# Writes model_matrix.txt: `Rscript model_matrix.R > model_matrix.txt`.
# For each formula, a line for each design column with its name and a weighted sum of its values.
i <- 0:47
d <- data.frame(
  y = sin(i), x = 3 + cos(1.7 * i), z = (i * 7) %% 11 + 1, k = c(10, 2, -1)[(i %/% 4) %% 3 + 1],
  g = c("b", "a", "c")[i %% 3 + 1], h = c("u", "v")[(i %/% 2) %% 2 + 1], l = i %% 5 < 2,
  `odd name` = sqrt(i), check.names = FALSE)
formulas <- c(
  "y ~ 1", "y ~ x + g", "y ~ 0 + x + g + h", "y ~ g + h - 1", "y ~ -1 + g + 1", "y ~ x - (z - 1) - 0",
  "y ~ x * g", "y ~ g * x", "y ~ g * h", "y ~ g:h", "y ~ g:h - 1", "y ~ g:h + x - 1", "y ~ g:x",
  "y ~ g:x + h - 1", "y ~ x + g:x", "y ~ h:g + g", "y ~ x:z + x:g", "y ~ g/x", "y ~ g/h/x",
  "y ~ (g + h)/x", "y ~ g/(h + x)", "y ~ g + x %in% g", "y ~ (x + z) %in% (g + h)",
  "y ~ g * h * l", "y ~ 0 + g * h * x", "y ~ (x + g + h)^2", "y ~ (x + g + h + z)^3 - x:g",
  "y ~ (x + z + l)^7", "y ~ (x + z) * (g + h)", "y ~ (x + z):(g + h)", "y ~ g * h - g",
  "y ~ x + x + x:x + z:x + x:z", "y ~ x * z - x:z + g - h", "y ~ .", "log(z) ~ . - g", "y ~ h:x + .",
  "y ~ (. - k - l - g)^2", "y ~ l + l:x", "y ~ 0 + l", "y ~ `odd name` * h + log(`odd name` + 1)",
  "y ~ factor(k) + as.factor(z)", "y ~ factor(k):g", "y ~ relevel(factor(g), ref = 'c')",
  "y ~ factor(g, levels = c('c', 'a', 'b'))", "y ~ factor(x > 3) + factor(z %/% 4)",
  "y ~ I(x^2) + I(z/10000) + I(z/100000) + abs(x - 3) + exp(z/5) + sqrt(z) + log(z, 2)",
  "y ~ I(x > 3) * h + (z <= 4)", "y ~ I(g == 'a' | !l) + I(g %in% c('a', 'c')) + I(g > 'a')",
  "y ~ ifelse(g != 'b', x, 0) + I(l * z) + pmax(x, 3) + round(x, 1) + I(z %% 3)",
  "y ~ poly(x, 3) + poly(z, 1)", "y ~ poly(x, degree = 2, raw = TRUE)", "y ~ poly(z, 8)",
  "y ~ g * poly(x, 2)", "y ~ poly(x, 2):poly(z, 2)", "y ~ poly(log(z), 2):x",
  "y ~ scale(x) + I(scale(x)^2) + scale(log(z))", "y ~ scale(x, center = FALSE) + scale(z, scale = FALSE)",
  "y ~ scale(x, 2, 4)", "y ~ I(x - mean(x)) + I(z/sd(z)) + I(x/max(x) - min(z) + median(x))",
  "y ~ x + offset(log(z))", "y ~ poly(x, 2) * g", "y ~ h:poly(x, 2):g")
for (text in formulas) {
  m <- model.matrix(as.formula(text), d)
  cat(text, sprintf("%s\t%.15g", colnames(m), colSums(m * (2 + sin(3 * i)))), "", sep = "\n")
}
