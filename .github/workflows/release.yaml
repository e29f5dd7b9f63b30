name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      contents: write # the release and its files
      packages: write # the image and the chart
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: mamba-org/setup-micromamba@v2
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      # A registry takes only lower-case names.
      - run: echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      # Before anything is pushed: this refuses a tag that is not the source's version.
      - name: Build the chart, the tarball and the krew manifest
        run: |
          scripts/install-tools helm4
          scripts/package-chart "$GITHUB_REF_NAME" "$REGISTRY" "$RUNNER_TEMP/chart"
          make dist
          scripts/krew-manifest "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" target/sandsweep-*.tar.gz \
            >target/sandsweep.yaml
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          .tools/bin/helm4 registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: make image REGISTRY="$REGISTRY" BUILD_FLAGS="--build-arg SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Publish the chart
        run: .tools/bin/helm4 push "$RUNNER_TEMP"/chart/sandsweep-*.tgz "oci://$REGISTRY/charts"
      - name: Publish the tarball
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            target/sandsweep-*.tar.gz target/sandsweep-*.tar.gz.sha256 target/sandsweep.yaml "$RUNNER_TEMP"/chart/sandsweep-*.tgz
