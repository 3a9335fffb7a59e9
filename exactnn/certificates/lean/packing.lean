/-! Linear forms with integer coefficients, each packed into one natural number.
The kernel then adds a multiple of a whole form with two operations on long integers. -/

open Lean.Grind Lean.Grind.Field.NormNum
attribute [local simp] Ring.intCast_zero Ring.intCast_one Ring.intCast_add Ring.intCast_mul
  Ring.intCast_neg Semiring.zero_mul Semiring.mul_zero Semiring.one_mul Semiring.mul_one
  Semiring.add_zero AddCommMonoid.zero_add

def pack (B : Nat) (r : Nat → Int) : Nat → Int
  | 0 => 0
  | n + 1 => pack B r n + r n * B ^ n

def weigh (X : Nat → K) (r : Nat → Int) : Nat → K
  | 0 => 0
  | n + 1 => weigh X r n + r n * X n

/-- `x` is a form in `X 0` to `X (n - 1)` whose coefficients are at most `size`, and are the signed
digits of `e` in base `B`. -/
def Packs (B n : Nat) (X : Nat → K) (size e : Nat) (x : K) : Prop :=
  ∃ r : Nat → Int, (∀ i, (r i).natAbs ≤ size) ∧ (B : Int) ^ n ∣ pack B r n - e ∧ weigh X r n = x

section
variable {B n k l e f : Nat} {X : Nat → K} {x y : K}

theorem Packs.zero : Packs B n X k 0 0 := by
  have : pack B (fun _ => 0) n = 0 ∧ weigh X (fun _ => 0) n = 0 := by
    induction n <;> simp_all [pack, weigh]
  exact ⟨fun _ => 0, by simp [this]⟩

theorem Packs.unit {i : Nat} (h : n ≤ i → X i = 0) : Packs B n X 1 (B ^ i) (X i) := by
  let r : Nat → Int := fun j => if j = i then 1 else 0
  have (m : Nat) : pack B r m = (if i < m then (B : Int) ^ i else 0) ∧
      weigh X r m = if i < m then X i else 0 := by
    induction m with
    | zero => simp [pack, weigh]
    | succ m ih => by_cases m = i <;> simp_all [pack, weigh, r] <;> grind
  refine ⟨r, by grind, ?_, by grind⟩
  rw [(this n).1]; split
  · simp
  · exact ⟨-B ^ (i - n), by rw [Int.mul_neg, ← Int.pow_add, Nat.add_sub_cancel' (by omega)]; simp⟩

theorem Packs.combine (a : Int) (g : Nat) (p : Packs B n X k e x) (q : Packs B n X l f y)
    (size : Nat) (small : a.natAbs * k + l ≤ size) (same : (B : Int) ^ n ∣ a * e + f - g) :
    Packs B n X size g (a * x + y) := by
  have ⟨r, r₁, ⟨u, r₂⟩, r₃⟩ := p; have ⟨s, s₁, ⟨v, s₂⟩, s₃⟩ := q; have ⟨w, same⟩ := same
  have (m : Nat) : pack B (fun i => a * r i + s i) m = a * pack B r m + pack B s m ∧
      weigh X (fun i => a * r i + s i) m = a * weigh X r m + weigh X s m := by
    induction m <;> simp [pack, weigh] <;> grind
  refine ⟨fun i => a * r i + s i, fun i => ?_, ⟨a * u + v + w, by grind⟩, by grind⟩
  have := Nat.mul_le_mul_left a.natAbs (r₁ i); have := Int.natAbs_mul a (r i); have := s₁ i
  show (a * r i + s i).natAbs ≤ size; omega

/-- Small digits that add up to 0 are all 0. -/
theorem Packs.eq_zero (p : Packs B n X k e x) (small : k < B) (h : e % B ^ n = 0) : x = 0 := by
  have ⟨r, r₁, r₂, r₃⟩ := p
  have (m : Nat) : (B : Int) ^ m ∣ pack B r m → pack B r m = 0 ∧ weigh X r m = 0 := by
    induction m with
    | zero => simp [pack, weigh]
    | succ m ih =>
      intro ⟨u, hu⟩; rw [pack] at hu
      have ⟨a, b⟩ := ih ⟨B * u - r m, by grind⟩
      have : r m = B * u := Int.eq_of_mul_eq_mul_right (a := B ^ m) (Int.pow_ne_zero (by omega)) (by grind)
      have : r m = 0 := Int.eq_zero_of_dvd_of_natAbs_lt_natAbs ⟨u, this⟩ (by have := r₁ m; omega)
      simp [pack, weigh, a, b, this]
  have h := Int.natCast_dvd_natCast.2 (Nat.dvd_of_mod_eq_zero h)
  rw [← r₃, (this n (by simpa using Int.dvd_add r₂ (by simpa using h : (B : Int) ^ n ∣ e))).2]

/-- The last bit is the sign. -/
def signed (z : Nat) : Int := bif Nat.beq (z % 2) 0 then (z / 2 : Nat) else -(z / 2 : Nat)

/-- `signed z * e + f`, modulo `N`. -/
def addTimes (N z e f : Nat) : Nat :=
  Nat.add (Nat.mul (Nat.div z 2) (Bool.rec (Nat.sub N (Nat.mod e N)) e (Nat.beq (Nat.mod z 2) 0))) f

theorem Packs.add_times (z : Nat) (p : Packs B n X k e x) (q : Packs B n X l f y) (size : Nat)
    (small : z * k + l ≤ size) (pos : 0 < B) :
    Packs B n X size (addTimes (B ^ n) z e f) (signed z * x + y) := by
  have : (signed z).natAbs * k ≤ z * k := Nat.mul_le_mul_right _ (by unfold signed; grind)
  refine p.combine _ _ q _ (by omega) ?_
  show _ ∣ _ - ((z / 2 * Bool.rec (B ^ n - e % B ^ n) e (Nat.beq (z % 2) 0) + f : Nat) : Int)
  unfold signed; generalize z / 2 = a
  cases Nat.beq (z % 2) 0
  · have := Int.emod_def e (B ^ n)
    simp [Int.natCast_sub (Nat.le_of_lt (Nat.mod_lt e (Nat.pow_pos (n := n) pos)))]
    exact ⟨-a * (e / B ^ n + 1), by grind⟩
  · simp
end
