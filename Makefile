MVN ?= mvn --batch-mode --no-transfer-progress

.PHONY: build test format clean

build: ## Build controller/target/sandsweep/bin/sandsweep
	$(MVN) --quiet --projects controller -Dmaven.test.skip package

test: ## Run every check and test
	$(MVN) -Pchecks clean verify

format: ## Format the Java code
	$(MVN) --quiet spotless:apply

clean:
	$(MVN) --quiet clean
