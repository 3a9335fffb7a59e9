set_option autoImplicit false
set_option linter.all false
set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option maxRecDepth 1000000
set_option maxHeartbeats 0
noncomputable section

/-- Any linearly ordered field, such as the rationals or the reals. -/
class OrderedField (K : Type) extends Lean.Grind.Field K, LE K, LT K,
  Std.IsLinearOrder K, Std.LawfulOrderLT K, Lean.Grind.OrderedRing K

example : OrderedField Rat := {}

variable {K : Type} [OrderedField K]

open Classical in instance : Max K := ⟨fun a b => if a ≤ b then b else a⟩
open Classical in instance : Min K := ⟨fun a b => if a ≤ b then a else b⟩
open Classical in def step (z : K) : K := if 0 < z then 1 else 0
def stepFromZero (z : K) : K := 1 - step (-z)
def relu (z : K) : K := max 0 z
def leakyRelu (slope z : K) : K := max 0 z + slope * min 0 z
def abs (z : K) : K := max z (-z)

attribute [instance] Lean.Grind.Ring.intCast
def isMultiple (spacing x : K) : Prop := ∃ n : Int, x = n * spacing

/-- The weighted sum of a wide layer. A weight is a numerator and a denominator. -/
def dot : List (Int × Nat) → List K → K
  | w :: ws, x :: xs => (w.1 : K) / ((w.2 : Int) : K) * x + dot ws xs
  | _, _ => 0
