# The library's pictures, drawn in base graphics.

inks <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
points_of <- c(dots = 16, rings = 1, diamonds = 18, stems = 16)

plot.wald_result <- function(x, file = NULL, view = NULL, title = NULL, ...) {
  if (!is.null(file)) {
    return(write_picture(x, file, view, title))
  }
  picture <- show_result(x, list(name = "picture"), view, title)
  count <- length(picture$panels)
  heading <- title %||% state_of(x)$arguments[["title"]]
  old <- graphics::par(
    mfrow = rev(grDevices::n2mfrow(count)), oma = c(0, 0, 2 * !is.null(heading), 0),
    mar = graphics::par("mar"), las = 1, bty = "l", ...
  )
  on.exit(graphics::par(old))
  lapply(picture$panels, draw_panel)
  graphics::title(heading, outer = TRUE)
  invisible(picture)
}

axis_limits <- function(panel, axis) {
  scale <- panel[[axis]]
  values <- unlist(lapply(panel$layers, function(layer) {
    c(layer[[axis]], if (axis == "y" && layer$mark %in% c("area", "stems")) 0)
  }))
  values <- values[is.finite(values) & (!scale$log | values > 0)]
  if (length(scale$names)) {
    return(c(length(scale$names) - 0.5, -0.5))
  }
  scale$range %||% if (length(values)) range(values) else c(1, 10)
}

draw_panel <- function(panel) {
  names <- unlist(panel$y$names)
  labels <- vapply(panel$layers, `[[`, "", "label")
  shown <- nzchar(labels)
  # The legend stands between the title and the panel, so that it hides nothing.
  columns <- max(1, min(sum(shown), floor(graphics::par("fin")[1] / (1 + 0.065 * max(0, nchar(labels))))))
  legend_lines <- 0.75 * ceiling(sum(shown) / columns)
  graphics::par(mar = c(4, max(4.5, 1 + 0.45 * nchar(names)), 2.5 + legend_lines, 1))
  graphics::plot.default(NA,
    xlim = axis_limits(panel, "x"), ylim = axis_limits(panel, "y"), xlab = panel$x$label,
    ylab = if (length(names)) "" else panel$y$label,
    log = paste0("", if (panel$x$log) "x", if (panel$y$log) "y"), yaxt = if (length(names)) "n" else "s"
  )
  graphics::title(panel$title, line = 1 + legend_lines, cex.main = 1)
  if (length(names)) {
    graphics::axis(2, seq_along(names) - 1, names, tick = FALSE, cex.axis = 0.8)
  }
  colours <- vapply(panel$layers, function(layer) switch(paste(layer$ink), grey = "grey55", black = "black", inks[1 + layer$ink %% 6]), "")
  Map(draw_layer, panel$layers, colours)
  marks <- vapply(panel$layers, `[[`, "", "mark")
  if (any(shown)) {
    lines <- ifelse(marks %in% names(points_of), 0, ifelse(marks == "guide", 2, 1))
    graphics::legend("bottom", labels[shown],
      inset = 1, xpd = NA, ncol = columns, bty = "n", cex = 0.7,
      col = colours[shown], pch = points_of[marks][shown], lty = lines[shown]
    )
  }
}

draw_layer <- function(layer, colour) {
  x <- as.numeric(layer$x)
  y <- as.numeric(layer$y)
  first <- seq_along(x) %% 2 == 1
  switch(layer$mark,
    line = graphics::lines(x, y, col = colour, lwd = 2),
    guide = if (all(is.na(x)) || all(is.na(y))) {
      graphics::abline(v = x[1], h = y[1], col = colour, lty = 2)
    } else {
      graphics::lines(x, y, col = colour, lty = 2)
    },
    bars = graphics::segments(x[first], y[first], x[!first], y[!first], col = colour),
    area = graphics::polygon(c(x[1], x, x[length(x)]), c(0, y, 0), col = grDevices::adjustcolor(colour, 0.25), border = NA),
    stems = graphics::segments(x, 0 * y, x, y, col = colour)
  )
  if (layer$mark %in% names(points_of)) {
    graphics::points(x, y, pch = points_of[[layer$mark]], col = colour, cex = if (length(x) > 200) 0.4 else 0.9)
  }
  if (length(layer$names)) {
    graphics::text(x, y, unlist(layer$names), pos = 4, cex = 0.7, xpd = NA)
  }
}
