# Writes R's part of answers/. From this folder: Rscript answers.R [topic ...]
suppressMessages({ library(jsonlite); library(sandwich) })
printed <- paste(system("npx tsx data.ts", intern = TRUE), collapse = "")
tables <- lapply(fromJSON(printed)$tables, as.data.frame, stringsAsFactors = TRUE)
course <- tables$course
tight <- list(epsilon = 1e-14, maxit = 100)
se <- function(covariance) sqrt(diag(as.matrix(covariance)))

# `cases` is evaluated only if its topic was asked for.
answer <- function(topic, packages, cases, digits = 10) {
  if (length(commandArgs(TRUE)) > 0 && !topic %in% commandArgs(TRUE)) return(invisible())
  peer <- paste(packages, sapply(packages, packageDescription, fields = "Version"), collapse = ", ")
  lines <- sapply(cases, toJSON, auto_unbox = TRUE, digits = I(digits), na = "null", null = "null", dataframe = "values")
  body <- paste0('"', names(lines), '":', lines, collapse = ",\n")
  writeLines(sprintf('{"peer":"R: %s","cases":{\n%s\n}}', peer, body), sprintf("answers/%s.json", topic))
}

answer("independence", c("bnlearn", "lmtest"), {
  tests <- list(gaussian1 = c(fisherZ = "zf", mixedTest = "mi-g"), categories1 = c(gSquare = "mi-adf", chiSquare = "x2-adf"))
  cases <- list()
  for (table in names(tests)) for (test in names(tests[[table]])) for (names in c("AB", "CF", "ADE", "BGC", "EFAB", "CDBG")) {
    v <- strsplit(names, "")[[1]]
    arguments <- c(list(v[1], v[2]), if (length(v) > 2) list(v[-(1:2)]), list(data = tables[[table]], test = tests[[table]][[test]]))
    found <- do.call(bnlearn::ci.test, arguments)
    cases[[paste(test, names)]] <- list(table = table, test = test, variables = v, statistic = found$statistic[[1]], pValue = found$p.value[[1]])
  }
  # Between a number and a category, the mixed test is the likelihood ratio of two regressions.
  ratio <- lmtest::lrtest(lm(exam ~ prior + school, course), lm(exam ~ prior + school + track, course))
  c(cases, list(`mixedTest with categories` = list(table = "course", test = "mixedTest",
    variables = c("exam", "track", "prior", "school"), statistic = ratio$Chisq[2], pValue = ratio$`Pr(>Chisq)`[2])))
})

answer("graphs", c("dagitty", "bnlearn"), {
  library(dagitty)
  asText <- function(sets) I(vapply(unname(sets), function(set) paste(sort(unlist(set)), collapse = ""), ""))
  edgeTexts <- function(graph) with(edges(graph), I(paste(v, c(`->` = "-->", `--` = "---", `<->` = "<->")[as.character(e)], w)))
  questions <- fromJSON(printed, simplifyDataFrame = FALSE)$questions
  setNames(lapply(questions, function(q) {
    dag <- dagitty(sprintf("dag { %s; %s }", paste(q$nodes, collapse = "; "), paste(q$edges[, 1], "->", q$edges[, 2], collapse = "; ")))
    network <- bnlearn::empty.graph(q$nodes)
    bnlearn::arcs(network) <- q$edges
    triples <- combn(q$nodes, 3, simplify = FALSE)
    open <- list(
      cpdag = edgeTexts(equivalenceClass(dag)), dags = length(equivalentDAGs(dag, 10000)),
      blanket = I(bnlearn::mb(network, q$treatment)),
      separated = asText(Filter(function(v) bnlearn::dsep(network, v[1], v[2], v[3]), triples)))
    if (length(q$latent) > 0) latents(dag) <- q$latent
    # dagitty also lists sets that hold a latent node, and instruments that the treatment causes.
    sets <- function(...) asText(Filter(function(set) !any(set %in% q$latent), unclass(adjustmentSets(dag, q$treatment, q$outcome, ...))))
    instruments <- setdiff(sapply(instrumentalVariables(dag, q$treatment, q$outcome), `[[`, "I"), descendants(dag, q$treatment))
    c(open, list(mag = edgeTexts(toMAG(dag)), minimal = sets(), valid = sets(type = "all"), direct = sets(effect = "direct"),
      instruments = asText(instruments)))
  }), seq_along(questions))
})

answer("sem", "lavaan", digits = 8, {
  suppressMessages(library(lavaan))
  measures <- c("npar", "chisq", "df", "baseline.chisq", "baseline.df", "cfi", "tli", "rmsea", "rmsea.ci.lower",
    "rmsea.ci.upper", "rmsea.pvalue", "srmr", "logl", "bic", "chisq.scaled", "baseline.chisq.scaled", "cfi.scaled",
    "rmsea.scaled", "rmsea.ci.upper.scaled")
  key <- function(t) ifelse(t$op == ":=", t$lhs, paste0(t$lhs, t$op, t$rhs))
  groupOf <- function(t) if (is.null(t$group)) rep(1, nrow(t)) else pmax(1, t$group)
  fitCase <- function(case) {
    options <- lapply(case$options, unlist)
    call <- if (isTRUE(options$growth)) "growth" else "sem"
    options$growth <- NULL
    names(options) <- gsub("([A-Z])", ".\\L\\1", names(options), perl = TRUE)
    do.call(call, c(list(model = case$model, data = if (isTRUE(case$gaps)) tables$surveyWithGaps else tables$survey), options))
  }
  describe <- function(fit) {
    stopifnot(lavInspect(fit, "converged"))
    table <- subset(parTable(fit), op != "==")
    standard <- subset(standardizedSolution(fit), op != "==")
    indices <- head(modindices(fit, sort = TRUE), 3)
    all <- unclass(fitMeasures(fit))
    scores <- if (length(lavNames(fit, "lv")) > 0) lavPredict(fit)
    list(
      parameters = unname(data.frame(key(table), groupOf(table), table$est, table$se, standard$est.std)),
      fit = as.list(all[intersect(measures, names(all))]),
      modifications = unname(data.frame(key(indices), groupOf(indices), indices$mi, indices$epc)),
      scores = if (!is.null(scores)) unname((if (is.list(scores)) scores[[1]] else scores)[1:5, , drop = FALSE]))
  }
  cases <- fromJSON("sem-cases.json", simplifyVector = FALSE)
  names(cases) <- sapply(cases, `[[`, "id")
  fits <- lapply(cases, fitCase)
  freer <- fitCase(modifyList(cases$`groups-mlm`, list(options = list(groupEqual = NULL))))
  difference <- function(a, b) unlist(lavTestLRT(a, b)[2, c("Chisq diff", "Df diff", "Pr(>Chisq)")])
  c(lapply(fits, describe), list(differences = list(
    plain = difference(fits$configural, fits$`scalar-invariance`), scaled = difference(freer, fits$`groups-mlm`))))
})

answer("effects", c("stats", "sandwich", "ivreg", "Matching", "lavaan"), {
  errors <- function(fit, ...) list(estimate = coef(fit)[["tutored"]], se = se(vcov(fit))[["tutored"]], ...,
    hc1 = se(vcovHC(fit, type = "HC1"))[["tutored"]], hc3 = se(vcovHC(fit, type = "HC3"))[["tutored"]],
    clustered = se(vcovCL(fit, course$section, type = "HC1"))[["tutored"]])
  iv <- ivreg::ivreg(exam ~ tutored + prior + track + works | invited + distance + prior + track + works, data = course)
  logit <- predict(glm(tutored ~ prior + track + works, binomial, course, control = tight))
  # The large weight stops Match from treating near neighbors as ties.
  matched <- Matching::Match(course$exam, course$tutored, logit, distance.tolerance = 1e-20, Weight = 3, Weight.matrix = matrix(1e6))
  paths <- lavaan::sem("practice ~ a*tutored; exam ~ b*practice + tutored; through := a*b", course)
  list(
    regression = errors(lm(exam ~ tutored + prior + track + works, course)),
    instrument = errors(iv, diagnostics = unname(summary(iv)$diagnostics[, "statistic"])),
    matching = list(estimate = c(matched$est), se = matched$se),
    frontDoor = list(estimate = lavaan::coef(paths, "user")[["through"]]))
})

answer("afm", c("stats", "glmnet"), {
  log <- transform(tables$practice, opportunity = ave(correct, student, skill, FUN = seq_along) - 1)
  plain <- glm(correct ~ 0 + skill + skill:opportunity + student, binomial, log, control = tight)
  bySkill <- function(values, pattern) unname(values[grep(pattern, names(values))])
  # DataShop's objective: a unit ridge on the 40 abilities alone, and no negative slope.
  # glmnet averages the likelihood over the rows, and scales the penalty factors to a mean of 1.
  x <- cbind(model.matrix(~ 0 + skill + skill:opportunity, log), model.matrix(~ 0 + student, log))
  ridge <- as.numeric(startsWith(colnames(x), "student"))
  penalized <- glmnet::glmnet(x, log$correct, "binomial", alpha = 0, lambda = mean(ridge) / nrow(x), penalty.factor = ridge,
    lower.limits = ifelse(grepl(":", colnames(x)), 0, -Inf), intercept = FALSE, standardize = FALSE, control = list(thresh = 1e-20))$beta[, 1]
  rasch <- glm(correct ~ 0 + item + student, binomial, log, control = tight)
  list(
    none = list(logLikelihood = c(logLik(plain)), aic = AIC(plain), bic = BIC(plain), predicted = unname(head(fitted(plain), 12)),
      intercept = bySkill(coef(plain), "^skill[a-z]+$"), slope = bySkill(coef(plain), ":"),
      interceptSe = bySkill(se(vcov(plain)), "^skill[a-z]+$"), slopeSe = bySkill(se(vcov(plain)), ":")),
    datashop = list(intercept = bySkill(penalized, "^skill[a-z]+$"), slope = bySkill(penalized, ":"), ability = bySkill(penalized, "^student")),
    rasch = list(logLikelihood = c(logLik(rasch)), difficulty = -bySkill(coef(rasch), "^item")))
})

answer("regression", c("stats", "sandwich", "clubSandwich", "fixest"), digits = 8, {
  model <- function(formula, ...) list(formula = formula, options = list(...))
  models <- c(
    lapply(c(
      "exam ~ 1", "exam ~ prior + track + works", "exam ~ 0 + prior", "exam ~ 0 + track + works + prior", "exam ~ works + prior - 1",
      "exam ~ prior:hours", "exam ~ prior:track", "exam ~ track:works", "exam ~ 0 + track:works", "exam ~ track + works:track",
      "exam ~ prior:works + works + prior", "exam ~ prior * track * works", "exam ~ track / prior", "exam ~ track / works / prior",
      "exam ~ (prior + hours) * works", "exam ~ prior * track * works - prior:track:works", "exam ~ prior * track - prior",
      "exam ~ factor(year) * tutored", "exam ~ prior + I(prior^2) + I(prior * hours)", "log(exam) ~ log(hours) + sqrt(hours):works",
      "exam ~ I(prior > 0) + hours", "exam ~ hours + minutes + prior"), model),
    list(
      model("exam ~ sleep + track", missing = "drop"),
      model("exam ~ tutored * works + prior", weights = "weight"),
      model("passed ~ tutored + prior * track", family = "binomial"),
      model("works ~ 0 + track + hours", family = "binomial"),
      model("passed ~ tutored + prior", family = "binomial", weights = "copies"),
      model("posts ~ tutored + log(hours) + track", family = "poisson"),
      model("posts ~ tutored + prior", family = "poisson", weights = "weight"),
      model("exam ~ tutored + prior", absorb = I("section")),
      model("exam ~ tutored * works + prior", absorb = c("school", "year")),
      model("exam ~ tutored + prior", absorb = c("section", "track"), weights = "weight"),
      model("passed ~ tutored + prior", family = "binomial", absorb = I("school")),
      model("posts ~ tutored + prior", family = "poisson", absorb = c("school", "track"))))
  names(models) <- sapply(models, function(m) paste(c(m$formula, unlist(m$options)), collapse = ", "))
  lapply(models, function(m) {
    absorb <- m$options$absorb
    data <- na.omit(course[unique(c(all.vars(as.formula(m$formula)), "section", absorb))])
    data$w <- if (is.null(m$options$weights)) 1 else course[[m$options$weights]]
    # Absorbed factors are fitted as dummies.
    formula <- as.formula(paste(c(m$formula, sprintf("factor(%s)", absorb)), collapse = " + "))
    linear <- is.null(m$options$family)
    fit <- if (linear) lm(formula, data, weights = w) else glm(formula, m$options$family, data, weights = w, control = tight)
    terms <- names(na.omit(coef(fit)))
    if (length(absorb) > 0) terms <- grep("^factor|Intercept", terms, value = TRUE, invert = TRUE)
    errors <- list(classical = vcov(fit), hc1 = vcovHC(fit, "HC1"), hc2 = vcovHC(fit, "HC2"), hc3 = vcovHC(fit, "HC3"),
      cr1 = vcovCL(fit, data$section, type = "HC1"))
    # fixest does not count absorbed factors that are nested in the clusters.
    if (length(absorb) > 0) errors$cr1 <- vcov(cluster = ~section, fixest::feglm(as.formula(paste(m$formula, "|", paste(absorb, collapse = " + "))),
      data, if (linear) "gaussian" else m$options$family, weights = ~w, fixef.tol = 1e-11, glm.tol = 1e-12, notes = FALSE))
    found <- lapply(errors, function(covariance) list(se = I(unname(se(covariance)[terms]))))
    found$classical$pValue <- I(unname(coef(summary(fit))[terms, 4]))
    if (linear) {
      # Weights count as inverse variances, so CR2 is that of the rows scaled by their roots.
      # Given the weighted fit, clubSandwich takes them as sampling weights, and its errors differ slightly.
      x <- model.matrix(fit) * sqrt(data$w)
      scaled <- lm(model.response(fit$model) * sqrt(data$w) ~ 0 + x)
      test <- clubSandwich::coef_test(scaled, "CR2", cluster = data$section, coefs = if (ncol(x) > 1) paste0("x", terms) else "x")
      found$cr2 <- list(se = I(test$SE), df = I(test$df_Satt), pValue = I(test$p_Satt))
    }
    c(m[lengths(m) > 0], list(rows = nrow(data), terms = I(terms), estimate = I(unname(coef(fit)[terms])), errors = found))
  })
})
