import PinlatchTesting
import PinlatchTrust
import Testing

/// RFC 5280 §6.1, on a path with two intermediates.
struct PolicyConstraintTests {
    struct Case: Sendable {
        var top: [String: String] = [:]
        var middle: [String: String] = [:]
        var leaf: String?
        let passes: Bool
    }

    private static let first: String = "DER:3006300406022A03"
    private static let second: String = "DER:3006300406022A04"
    private static let anyPolicy: String = "DER:300830060604551D2000"

    private static func requiring(after skip: Int = 0, _ more: [String: String] = [:]) -> [String: String] {
        ["policyConstraints": "critical,requireExplicitPolicy:\(skip)"].merging(more) { $1 }
    }

    private static let asserting: [String: String] = ["certificatePolicies": first]
    private static let mapping: [String: String] = ["certificatePolicies": first, "policyMappings": "1.2.3:1.2.4"]

    static let cases: [Case] = [
        Case(middle: asserting, leaf: second, passes: true),
        Case(top: requiring(), passes: false),
        Case(top: requiring(), middle: asserting, passes: false),
        Case(top: requiring(), middle: asserting, leaf: first, passes: true),
        Case(top: requiring(), middle: asserting, leaf: second, passes: false),
        Case(top: requiring(), middle: asserting, leaf: anyPolicy, passes: true),
        Case(top: requiring(after: 2), passes: false),
        Case(top: requiring(after: 3), passes: true),
        Case(top: requiring(["inhibitAnyPolicy": "critical,1"]), middle: asserting, leaf: anyPolicy, passes: false),
        Case(top: requiring(["inhibitAnyPolicy": "critical,2"]), middle: asserting, leaf: anyPolicy, passes: true),
        Case(top: ["inhibitAnyPolicy": "critical,0"], leaf: anyPolicy, passes: true),
        Case(top: requiring(), middle: mapping, leaf: second, passes: true),
        Case(
            top: ["policyConstraints": "critical,requireExplicitPolicy:0,inhibitPolicyMapping:0"], middle: mapping,
            leaf: second, passes: false),
        Case(top: ["policyConstraints": "critical,DER:3000"], middle: asserting, leaf: first, passes: false),
    ]

    @Test(arguments: cases, [false, true])
    func constraintsBindWhatIsBelowThem(path: Case, topIsAnchor: Bool) throws {
        let root = try TestAuthority()
        let top = try root.intermediate(name: "Top") {
            $0.extensions.merge(path.top) { $1 }
            if !topIsAnchor { $0.extensions["certificatePolicies"] = Self.anyPolicy }
        }
        let middle = try top.intermediate { $0.extensions.merge(path.middle) { $1 } }
        let server = try middle.issue(for: api) { $0.extensions["certificatePolicies"] = path.leaf }
        let refusal = try (topIsAnchor ? top : root).refusal(of: server.chain)
        #expect(refusal?.code == (path.passes ? nil : .untrustedChain))
        #expect(refusal?.reason.contains("at CN=Top: it has policy constraints") != false)
    }
}
