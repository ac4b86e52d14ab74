test_that("a minimax rule can be applied, saved and proved", {
  # For a half-width up to 1.05 the rule is tanh (Casella and Strawderman, 1981).
  best <- minimax("normal(1)", range = c(-1, 1), save = path <- tempfile())
  risk <- integrate(function(x) dnorm(x, 1) * (tanh(x) - 1)^2, -Inf, Inf, rel.tol = 1e-10)$value
  expect_equal(c(confint(best)), c(risk, risk))
  expect_equal(predict(best, c(0.5, 4)), tanh(c(0.5, 4)))
  expect_equal(predict(read_saved(path), 0.5), tanh(0.5))
  for (rule in list(best, path)) {
    expect_equal(verify(rule)$risk$upper, risk)
  }
})

test_that("risks, designs and combinations are answered", {
  trials <- 20
  curves <- risk(~ binomial(trials), list("raw", ~ (x + 2) / 24), at = 0.5)
  expect_equal(as.data.frame(curves)$risk, c(1 / 80, 5 / 24^2))
  expect_identical(unname(coef(risk("normal(1)", "x/2", range = c(0, NA)))), Inf)
  # The minimax risk of n trials is 1/4(1 + sqrt(n))^2.
  expect_equal(design("bernoulli", risk = 0.001)$n, ceiling((sqrt(250) - 1)^2))
  expect_equal(coef(combine(c(10, 2), c(10, 1), corr = 0)), c(estimate = 10))
  pdf(NULL)
  on.exit(dev.off())
  expect_length(plot(curves)$panels, 1)
  expect_output(print(curves), "raw")
})

test_that("a missed tolerance is a warning, with the true bracket", {
  expect_warning(best <- minimax("normal(1)", range = c(-1, 1), tol = 1e-17), class = "wald_tolerance")
  expect_equal(best$risk$lower, 0.4496, tolerance = 1e-4)
})

test_that("a long call can be interrupted", {
  skip_on_os("windows")
  job <- parallel::mcparallel(tryCatch(
    repeat minimax("normal(1)", range = c(-3000, 3000), loss = "(d - theta)^4"),
    interrupt = function(condition) coef(estimate(1 ~ binomial(2)))
  ))
  Sys.sleep(0.5)
  tools::pskill(job$pid, tools::SIGINT)
  expect_equal(parallel::mccollect(job)[[1]], 0.5)
})

test_that("attaching the package masks nothing", {
  usual <- unlist(lapply(c("base", "stats", "utils", "graphics", "grDevices", "methods"), getNamespaceExports))
  expect_length(intersect(getNamespaceExports("wald"), usual), 0)
})
