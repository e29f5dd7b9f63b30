MVN ?= mvn --batch-mode --no-transfer-progress
JAVA = $(if $(JAVA_HOME),$(JAVA_HOME)/bin/)java
E2E_JAVA = $(JAVA) -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsandsweep.repository=. \
	-Dlogback.configurationFile=logback-test.xml -cp 'e2e/target/test-classes:controller/target/classes:e2e/target/lib/*'

.PHONY: build demo test test-quick class-list bench format clean

build: ## Build controller/target/sandsweep/bin/sandsweep
	$(MVN) --quiet --projects controller -Dmaven.test.skip package

demo: ## Watch the controller at work on a scratch node; needs root or user namespaces
	$(MVN) --quiet -DskipTests package
	@e2e/demo.sh

.PHONY: try
try: ## Open a shell on a real one-node cluster that has sandsweep, for docs/tutorial.md; needs root
	@[ "$$(id -u)" = 0 ] || { echo 'make try needs root. Run: sudo env "PATH=$$PATH" make try' >&2; exit 2; }
	CI=true scripts/install-tools helm4 kubernetes-$(or $(KUBERNETES),1.34) etcd containerd runc cni busybox
	$(MVN) --quiet -DskipTests package
	@exec $(E2E_JAVA) -Djava.io.tmpdir=e2e/target io.sandsweep.e2e.cluster.Try

test-quick: ## Run the unit tests and the simulator; needs no root and no tools
	$(MVN) --projects controller -DexcludedGroups=kernel test

test: tools ## Run every check and test
	$(MVN) -Pchecks clean verify

.PHONY: cluster-test simulate soak fuzz
SEED ?= 1
KILLS ?= 200
ROUNDS ?= 160
MINUTES ?= 60
TEARDOWNS ?= 1000000

cluster-test: tools ## Run only the tests on a real cluster: make cluster-test KUBERNETES=1.29 ONLY=StuckPodsTest; needs root
	$(MVN) package -Dtest='$(or $(ONLY),io/sandsweep/e2e/cluster/*Test)' -Dsurefire.failIfNoSpecifiedTests=false

simulate: ## Run the controller against a model, with random faults: make simulate SEED=7 TEARDOWNS=10000
	$(MVN) --quiet --projects controller -DskipTests package
	$(JAVA) -XX:+UseParallelGC -cp 'controller/target/test-classes:controller/target/sandsweep/lib/*' \
		io.sandsweep.simulation.RandomRun $(SEED) $(TEARDOWNS)

soak: ## Churn pods, faults and kills among real containers: make soak SEED=7 KILLS=20 ROUNDS=16; needs root
	$(MVN) --quiet -DskipTests package
	$(E2E_JAVA) io.sandsweep.e2e.soak.Soak $(SEED) $(KILLS) $(ROUNDS) $(MINUTES)

fuzz: ## Fuzz each parser with Jazzer: make fuzz FUZZ_SECONDS=60 ONLY=mountInfo
	$(MVN) --quiet --projects controller -Pfuzz -DskipTests package
	nice scripts/fuzz $(ONLY)

class-list: tools ## Record which classes go into the class-data archive, before a release; needs root
	$(MVN) --quiet -DskipTests package
	$(E2E_JAVA) io.sandsweep.e2e.bench.ClassList controller/src/main/dist/lib/classes.lst

bench: tools ## Measure, beside the shell tools; needs root, lsof and time. ONLY=wake SCALE=10 OF=namespaces RUNS=5
	$(MVN) --quiet -DskipTests package
	$(E2E_JAVA) -Dscale=$(or $(SCALE),1) -Dof=$(or $(OF),pods) -Druns=$(or $(RUNS),5) -Dminutes=$(or $(WINDOWS),2) \
		io.sandsweep.e2e.bench.Bench $(ONLY)

format: ## Format the Java code
	$(MVN) --quiet spotless:apply

clean:
	$(MVN) --quiet clean

VERSION = $(shell sed -n 's/^appVersion: //p' deploy/helm/Chart.yaml)
PLATFORMS ?= linux/amd64,linux/arm64

.PHONY: tools manifests reference image dist

tools: ## Put the programs that the tests need in .tools/bin
	scripts/install-tools

manifests: ## Render deploy/manifests and docs/reference/values.md from the chart
	CI=true scripts/install-tools helm4
	out=$$(scripts/render-manifests) && printf '%s\n' "$$out" >deploy/manifests/sandsweep.yaml
	out=$$(scripts/render-values) && printf '%s\n' "$$out" >docs/reference/values.md

reference: ## Write the generated parts of docs/reference from the code
	$(MVN) --quiet --projects controller -Dexec.skip test -Dtest=ReferencePagesTest -Dreference.refresh=true

image: ## Build the image and push it: make image REGISTRY=registry.example.com/you
	$(if $(REGISTRY),,$(error say where to push: make image REGISTRY=registry.example.com/you))
	docker buildx build --push --platform $(PLATFORMS) --tag $(REGISTRY)/sandsweep:$(or $(TAG),$(VERSION)) \
		--build-arg VERSION=$(VERSION) --build-arg REVISION=$(shell git rev-parse HEAD) $(BUILD_FLAGS) .

dist: ## Build target/sandsweep-VERSION.tar.gz
	rm -rf controller/target/sandsweep
	$(MVN) --quiet --projects controller -Psbom -Dmaven.test.skip -Dexec.skip package
	scripts/dist $(VERSION)
