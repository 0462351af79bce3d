--  check: main :[deadlock free [F]]
--  status: 0
procedure Nob is
   protected P is procedure Op; entry E; private V : Integer := 0; end P;
   protected body P is procedure Op is begin V := 1; end Op; entry E when V = 1 is begin null; end E; end P;
   task Nobody; task body Nobody is begin P.Op; end Nobody;
begin
   P.E;
end Nob;
