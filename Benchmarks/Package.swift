// swift-tools-version: 6.1

import PackageDescription

// A package of its own, so that it can reach only what an app can.
let package: Package = Package(
    name: "Benchmarks",
    dependencies: [.package(name: "Pinlatch", path: "..", traits: ["SQLite"])],
    targets: [
        .executableTarget(name: "Bench", dependencies: [.product(name: "Pinlatch", package: "Pinlatch")]),
        .executableTarget(
            name: "KeychainBench", dependencies: [.product(name: "PinlatchKeychain", package: "Pinlatch")]),
    ]
)
