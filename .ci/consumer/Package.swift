// swift-tools-version: 6.1

import PackageDescription

let package: Package = Package(
    name: "Consumer",
    dependencies: [.package(url: Context.environment["PINLATCH_URL"] ?? "../..", from: "1.0.0")],
    targets: [
        .executableTarget(
            name: "Consumer",
            dependencies: [
                .product(name: "Pinlatch", package: "Pinlatch"), .product(name: "PinlatchTesting", package: "Pinlatch"),
            ]),
        .executableTarget(
            name: "KeysConsumer",
            dependencies: [
                .product(name: "PinlatchKeys", package: "Pinlatch"),
                .product(name: "PinlatchAttestTesting", package: "Pinlatch"),
            ]),
    ]
)
