--  The stock decides no rendezvous. If a count overflows, the server ends, and so do its callers.
--  check: main :[deadlock free [F]]
--  status: 0
--  says: `Constraint_Error` may be raised here
procedure Depot is
   task Keeper is entry Bring (Kind : Integer); end Keeper;
   task body Keeper is
      Stock : array (1 .. 3) of Integer := (0, 0, 0);
   begin
      loop
         accept Bring (Kind : Integer) do
            Stock (Kind) := Stock (Kind) + Kind;
         end Bring;
      end loop;
   end Keeper;
   task type Supplier (Kind : Integer);
   task body Supplier is begin loop Keeper.Bring (Kind); end loop; end Supplier;
   A : Supplier (1); B : Supplier (2); C : Supplier (3);
begin
   null;
end Depot;
