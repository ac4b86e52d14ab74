rows <- data.frame(hits = c(7L, NA, 1L), trials = c(20, 4, 5), row.names = c("a", "b", "c"))
exact <- c(a = 9 / 25, b = NA, c = 3 / 10)
fit_rows <- function(data = rows, ...) estimate(hits ~ binomial(trials), data, prior = "beta(2, 3)", ...)
schools <- data.frame(y = c(28, 8, -3, 7, -1, 1, 18, 12), se = c(15, 10, 16, 11, 9, 11, 10, 18))

test_that("a conjugate posterior is the textbook's", {
  fit <- fit_rows()
  expect_equal(coef(fit), exact)
  expect_equal(unname(confint(fit)["a", ]), qbeta(c(0.025, 0.975), 9, 16))
  expect_equal(c(confint(fit, "c", level = 0.5)), qbeta(c(0.25, 0.75), 3, 7))
  marginal <- lchoose(c(20, 5), c(7, 1)) + lbeta(c(9, 3), c(16, 7)) - lbeta(2, 3)
  expect_equal(as.numeric(logLik(fit)), sum(marginal))
  expect_identical(fit$estimate[2], NA_real_)
  expect_equal(nobs(fit), 2)
})

test_that("names that are not columns come from the formula's environment", {
  size <- 20
  counts <- c(7, 1)
  expect_equal(coef(estimate(7 ~ binomial(size), prior = "beta(2, 3)")), 0.36)
  expect_equal(coef(estimate("7 ~ binomial(size)")), 7.5 / 21)
  expect_equal(coef(estimate("counts ~ binomial(20)", prior = "beta(2, 3)")), c(0.36, 0.12))
  expect_equal(coef(estimate(rows$hits ~ binomial(trials = rows[["trials"]]), prior = "beta(2, 3)")), unname(exact))
  expect_equal(coef(estimate(hits ~ binomial(10^log10(trials)), rows, prior = "beta(2, 3)")), exact)
  expect_equal(coef(fit_rows(where = ~ trials >= size & hits > 0)), replace(exact, 3, NA))
})

test_that("row names and classes survive", {
  dated <- cbind(rows, day = as.Date("2020-01-01") + 0:2, kind = factor(c("u", "v", "u")))
  expect_identical(as.data.frame(fit_rows(dated))[names(dated)], dated)
  expect_true("wald_lower" %in% names(as.data.frame(fit_rows(cbind(rows, lower = 0)))))
  skip_if_not_installed("tibble")
  expect_s3_class(as.data.frame(fit_rows(tibble::as_tibble(rows))), "tbl_df")
  skip_if_not_installed("data.table")
  table <- data.table::as.data.table(rows)
  fit <- fit_rows(table)
  data.table::set(table, 1L, "trials", 99)
  expect_s3_class(as.data.frame(fit), "data.table")
  expect_equal(c(as.data.frame(fit)$trials[1], confint(fit, 1, 0.5)), c(20, qbeta(c(0.25, 0.75), 9, 16)))
})

test_that("factors and logicals mean what they do in R", {
  trials <- data.frame(g = factor(c("v", "u", "v", NA), c("unused", "u", "v")), died = c(TRUE, FALSE, TRUE, TRUE))
  fit <- estimate(died ~ bernoulli, trials, pool_by = ~g, prior = "beta(1, 1)")
  expect_equal(coef(fit), c(v = 3 / 4, u = 1 / 3))
  expect_equal(as.data.frame(fit)$estimate, c(3 / 4, 1 / 3, 3 / 4, NA))
  trials$died <- factor(trials$died, labels = c("alive", "dead"))
  expect_equal(coef(estimate(died ~ bernoulli, trials, pool_by = "g", prior = "beta(1, 1)")), coef(fit))
  expect_error(estimate(factor(y) ~ normal(1), schools), class = "wald_error")
  expect_error(estimate(y ~ normal(1), data.frame(y = factor(1:5))), "is a factor")
})

test_that("truth values, words and vectors are typed", {
  fit <- fit_rows(above = 0.2, fdr = 0.1, action = c(keep = "theta > 0.33", drop = "theta <= 0.33"))
  expect_identical(fit$selected, c(TRUE, NA, FALSE))
  expect_identical(fit$action, c("drop", NA, "keep"))
  shares <- estimate(cbind(a, b, c) ~ multinomial, list(a = 1:0, b = c(2, 0), c = c(4, 2)), prior = "dirichlet(1)")
  expect_equal(unname(coef(shares)), rbind(c(0.2, 0.3, 0.5), c(0.2, 0.2, 0.6)))
  expect_equal(dim(confint(shares)), c(6, 2))
})

test_that("a learnt prior serves new rows, a file and another session", {
  fit <- estimate(y ~ normal(se), schools)
  path <- tempfile()
  saveRDS(fit, path)
  expect_equal(predict(readRDS(path), schools[2:3, ])$upper, fit$upper[2:3])
  write_saved(fit, path)
  for (prior in list(fit$prior, read_saved(path), paste0("@", path))) {
    expect_equal(coef(estimate(28 ~ normal(15), prior = prior)), fit$estimate[1])
  }
  line <- data.frame(z = 1:40, y = 2 * (1:40) + sin(1:40))
  fit <- estimate(y ~ normal(0.5), line, covariates = ~z, prior = "learn(conjugate)")
  expect_equal(predict(fit, data.frame(z = 50))$estimate, unname(predict(lm(y ~ z, line), list(z = 50))), tolerance = 1e-6)
  expect_equal(c(logLik(fit), attr(logLik(fit), "df")), c(logLik(lm(y ~ z, line)), 3), tolerance = 1e-6)
})

test_that("it agrees with metafor where the model is the same", {
  skip_if_not_installed("metafor")
  studies <- transform(schools, se = se / 3)
  theirs <- metafor::rma(y, sei = se, data = studies, method = "ML", control = list(threshold = 1e-10))
  ours <- estimate(y ~ normal(se), studies, prior = "learn(conjugate)")
  expect_equal(coef(ours), metafor::blup(theirs)$pred, tolerance = 1e-6)
})

test_that("arms are chosen", {
  arms <- data.frame(arm = c("A", "B"), x = c(148, 42), n = c(7997, 2606))
  test <- choose_arm(x ~ binomial(n), arms, control = c(arm = "A"), prior = "beta(1, 1)")
  better <- integrate(function(t) dbeta(t, 43, 2565) * pbeta(t, 149, 7850), 0, 0.05, rel.tol = 1e-10)$value
  expect_equal(test$p_best, c(1 - better, better))
  expect_identical(test$chosen, c(TRUE, FALSE))
})

test_that("bad input is an error in R's spelling, and a failed check a warning", {
  expect_error(fit_rows(pool = TRUE, pool_by = "hits"), "give pool = TRUE or `pool_by`, not both", class = "wald_error")
  expect_error(fit_rows(level = 2), "`level` must lie")
  expect_error(estimate(hits ~ binomial(nowhere), rows), "no column or variable `nowhere`")
  expect_error(fit_rows(transform(rows, hits = 30)), "row 1")
  expect_error(fit_rows(rows[0, ]), "no rows")
  expect_error(fit_rows(loss = abs), "not an R function")
  expect_warning(estimate(x ~ normal(1), list(x = c(-9, 0, 9)), pool = TRUE), class = "wald_check")
})

test_that("the library judges the arguments that a function does not list", {
  expect_error(fit_rows(levle = 0.9), "Did you mean `level`", class = "wald_error")
  expect_error(risk("normal(1)", fdr = 0.1), "`fdr` does not apply", class = "wald_error")
  expect_error(risk("normal(1)", prefix = "a"), "`prefix` does not apply", class = "wald_error")
  expect_error(choose_arm(hits ~ binomial(trials), rows, NULL, NULL, FALSE, 1), "without a name")
  expect_match(options_rd(), "\\item{\\code{pool_by = COLUMNS}}", fixed = TRUE)
})

test_that("results show themselves", {
  fit <- estimate(y ~ normal(se), cbind(school = paste("School", 1:8), secret = 1:8, schools), rank = TRUE)
  expect_output(print(fit), "rank_upper")
  expect_output(print(summary(fit)), "interval")
  pdf(NULL)
  on.exit(dev.off())
  expect_true("School 3" %in% unlist(plot(fit)))
  write_report(fit, page <- tempfile())
  expect_match(paste(readLines(page, warn = FALSE), collapse = ""), "School 3")
  skip_if_not_installed("generics")
  expect_equal(generics::tidy(fit)$conf.low, fit$lower)
  expect_equal(generics::glance(fit)$population_mean_estimate, fit$population$mean$estimate)
  expect_equal(generics::augment(fit)$.fitted, fit$estimate)
})
