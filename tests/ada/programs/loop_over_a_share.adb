--  The bounds on a loop's bounds show that its index check passes, so its turns are not counted.
--  status: 0
--  says: All 3 assertions hold
procedure Shares is
   Table : array (1 .. 50_000) of Boolean := (others => False);
   task type Worker is entry Start (From, To : Integer); end Worker;
   task body Worker is
      First, Last : Integer;
      Seen : Boolean;
   begin
      accept Start (From, To : Integer) do First := From; Last := To; end Start;
      for I in First .. Last loop Seen := Table (I); end loop;
   end Worker;
   A, B : Worker;
begin
   A.Start (1, 25_000);
   B.Start (25_001, 50_000);
end Shares;
