# Posterior means for five metrics by mashr, with canonical and data-driven covariances, as its vignettes advise.
rows <- as.matrix(read.csv(commandArgs(trailingOnly = TRUE)[1]))
data <- mashr::mash_set_data(rows[, 1:5], rows[, 6:10])
strong <- mashr::get_significant_results(mashr::mash_1by1(data), 0.05)
learnt <- mashr::cov_ed(data, mashr::cov_pca(data, 3, subset = strong), subset = strong)
fit <- mashr::mash(data, c(mashr::cov_canonical(data), learnt), verbose = FALSE)
write.csv(ashr::get_pm(fit), "mashr.csv", row.names = FALSE)
