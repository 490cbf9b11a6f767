# Serves r_peers.py. A request is a line of "job k setting seed n d" and n * d numbers; the reply is a line of numbers.
suppressMessages({ library(mclust); library(tclust) })

jobs <- list(
  tclust = function(x, k, eta) t(tclust(x, k, alpha = min(eta, 0.5))$centers),
  mclust = function(x, k, eta) {
    # The noise starts as the share eta of the points that is farthest from its fifth neighbour.
    fifth <- apply(as.matrix(dist(x)), 1, function(row) sort.int(row, partial = 6)[6])
    noise <- if (eta > 0) list(noise = rank(-fifth, ties.method = "first") <= ceiling(eta * nrow(x)))
    fit <- Mclust(x, G = k, initialization = noise, verbose = FALSE)
    t(matrix(fit$parameters$mean, ncol(x)))
  },
  time_tclust = function(x, k, eta) {
    taken <- system.time(fit <- tclust(x, k, alpha = eta))[["elapsed"]]
    rbind(c(taken, fit$obj))
  },
  # The first k rows are the starting means, with equal weights and unit covariances.
  time_mclust = function(x, k, steps) {
    z <- exp(-0.5 * sapply(1:k, function(j) colSums((t(x) - x[j, ])^2)))
    control <- emControl(tol = 0, itmax = steps)
    times <- c()
    while (sum(times) < 1.5) {
      start <- Sys.time()
      fit <- if (ncol(x) == 1) meV(x, z / rowSums(z), control = control) else meVVV(x, z / rowSums(z), control = control)
      times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
    }
    rbind(min(times) / abs(attr(fit, "info")[[1]]))
  }
)

input <- file("stdin", "r")
while (length(request <- scan(input, "", nlines = 1, quiet = TRUE))) {
  numbers <- as.numeric(request[-1])
  set.seed(numbers[3])
  x <- matrix(numbers[-(1:5)], numbers[4], numbers[5], byrow = TRUE)
  reply <- tryCatch(suppressWarnings(jobs[[request[1]]](x, numbers[1], numbers[2])), error = function(e) NULL)
  cat("reply", if (!is.null(reply)) sprintf("%.17g", t(reply)), "\n")
  flush(stdout())
}
